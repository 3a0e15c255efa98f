// What messages show of a URL.
#include "media/redact.hpp"

#include "support/dice.hpp"
#include "support/suite.hpp"

using cudagray::redact;

GST_START_TEST(secrets_are_hidden_and_the_place_is_not) {
  for (const auto& [text, shown] : {
           std::pair{"rtsp://me:pw@camera:554/live", "rtsp://***@camera:554/live"},
           {"rtsp://me:100%@camera/live", "rtsp://***@camera/live"},
           {"rtsp://me@work:p@ss@[::1]/live", "rtsp://***@[::1]/live"},
           {"rtsp://me:a/b c@camera/live", "rtsp://***@camera/live"},
           {"rtsp:/me:pw@camera/live", "rtsp:/***@camera/live"},
           {"https://token@host/a.mp4", "https://***@host/a.mp4"},
           {"http://host/a.mp4?token=abc&size=2", "http://host/a.mp4?token=***&size=***"},
           {"http://host:80/a?Signature=a/b+c==&Key=d", "http://host:80/a?Signature=***&Key=***"},
           {"http://host/a?dG9rZW4=&empty", "http://host/a?***&***"},
           {"http://host/a?key=a&b", "http://host/a?key=***&***"},
           {"http://host/a#key=abc", "http://host/a#***"},
           {"srt://host:9?passphrase=abc", "srt://host:9?passphrase=***"},
           {"rtsp://camera/user=me&password=pw", "rtsp://camera/user=***&password=***"},
           {"Not Found (URL: http://me:pw@host/a?t=1)", "Not Found (URL: http://***@host/a?t=***)"},
       }) {
    const std::string result = redact(text);
    fail_unless_equals_string(result.c_str(), shown);
  }
  for (const char* plain :
       {"", "a:/", "me@host?a=b#c.mp4", "/data/year=2026/a:b@c.mp4", "rtsp://camera:554/live",
        "https://host/@user/a.mp4", "file:///a/b@c"}) {
    fail_unless(redact(plain) == plain, "%s", plain);
  }
}
GST_END_TEST

// Z stands for the secret's own letters, among whatever else it may hold.
GST_START_TEST(no_punctuation_lets_a_secret_out) {
  Dice dice(chosen_seed());
  const auto secret = [&](std::string_view letters) {
    std::string text = "Z";
    for (long count = dice.between(0, 7); count > 0; --count) {
      text += dice.among(letters);
    }
    return text + "Z";
  };
  const std::string_view in_a_value = "Z%@:/?#= ,;)\"'\n\xe9";
  for (int round = 0; round < 10'000; ++round) {
    const std::string text = "cannot open \"http://" + secret("Z@/\\") + ":" +
                             secret(std::string(in_a_value) + "&") +
                             "@host/a?t=" + secret(in_a_value) + "&u=" + secret(in_a_value) + "\"";
    fail_if(redact(text).find('Z') != std::string::npos, "%s", text.c_str());
  }
}
GST_END_TEST

static const Cases kCases("redact", kOnce, [](TCase* cases) {
  tcase_add_test(cases, secrets_are_hidden_and_the_place_is_not);
  tcase_add_test(cases, no_punctuation_lets_a_secret_out);
});
