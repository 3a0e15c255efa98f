"""Pipes, servers on loopback and a made-up camera.

Usage: sources_test.py FAKE_CAMERA_LIBRARY [UNITTEST_ARGUMENT...]
"""

import contextlib
import functools
import gzip
import http.server
import itertools
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import gi
import numpy as np
from harness import BARS, H264, LIMIT, CommandTestCase, counting, encoded, noise
from support import NAMES

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer

WHITE = "videotestsrc is-live=true pattern=white ! video/x-raw,format=I420,width=64,height=48"
SOUND = "audiotestsrc is-live=true ! mulawenc ! rtppcmupay"


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class FilesInRanges(Files):
    def do_GET(self):
        data = Path(self.translate_path(self.path)).read_bytes()
        first = int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", len(data) - first)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(data[first:])


class PipesTest(CommandTestCase):
    def test_a_named_pipe_and_a_redirected_file(self):
        data = self.get(self.make("in.mp4", counting(3), f"{H264} -pix_fmt yuv420p"))
        expected = self.frames("in.mp4")
        os.mkfifo(self.folder / NAMES[0])
        threading.Thread(target=self.put, args=[NAMES[0], data], daemon=True).start()
        self.assert_near(self.frames(NAMES[0]), expected)
        with open(self.folder / "in.mp4") as file:
            self.assert_near(self.frames("-", stdin=file), expected)
        self.assert_near(self.frames((self.folder / "in.mp4").as_uri()), expected)

    def test_a_pipe_need_not_end(self):
        for name, how in {
            "in.mkv": f"{H264} -pix_fmt yuv420p -g 5 -live 1",
            "in.mp4": f"{H264} -pix_fmt yuv420p -g 5 -movflags frag_keyframe+empty_moov",
            "in.mjpeg": "-q:v 1",
        }.items():
            with self.subTest(name):
                data = self.get(self.make(name, counting(200), how))
                with self.running(
                    "--frames=2", "-", "out.raw", stdin=subprocess.PIPE, bufsize=0
                ) as process:
                    process.stdin.write(data[:60000])
                    self.assertEqual(process.wait(LIMIT), 0)
                self.assert_near(
                    np.frombuffer(self.get("out.raw"), np.uint8), counting(2).ravel(), 2
                )

    def test_a_pipe_with_no_writer_is_silent(self):
        os.mkfifo(self.folder / "in")
        self.assert_refused(
            "cannot convert in: no frame came for 1 s", "--timeout=1", "in", "o.png"
        )

    def test_endless_sound_is_no_frame(self):
        sound = 'LD_PRELOAD= ffmpeg -nostdin -v quiet -re -f lavfi -i sine -f flv - | "$@"'
        error = ".*: no frame came for 2 s"
        self.assert_refused(error, "--timeout=2", "-", "o.png", prefix=["sh", "-c", sound, "sh"])

    def test_frames_are_kept_when_a_pipe_falls_silent(self):
        data = self.get(self.make("in.y4m", counting(5), "-pix_fmt yuv420p"))
        self.put("out.mp4", b"kept")
        with self.running(
            "--timeout=3", "-", "out.mp4", stdin=subprocess.PIPE, bufsize=0
        ) as process:
            process.stdin.write(data)
            self.assertEqual(process.wait(LIMIT), 1)
            message = process.stderr.read().decode()
        name = re.fullmatch(r".*: no frame came for 3 s; kept 5 frames .* in (\S+)\n", message)[1]
        self.assert_near(self.played(name), counting(5), 2)
        self.assertEqual(self.get("out.mp4"), b"kept")


class ServersTest(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.direct = {"env": os.environ | {"no_proxy": "127.0.0.1", "http_proxy": ""}}

    def serve_rtsp(self, description):
        Gst.init(None)
        server = self.server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(f"( {description} )")
        server.get_mount_points().add_factory("/camera", factory)
        self.addCleanup(GLib.source_remove, server.attach())
        loop = GLib.MainLoop()
        threading.Thread(target=loop.run, daemon=True).start()
        self.addCleanup(loop.quit)
        return f"rtsp://127.0.0.1:{server.get_bound_port()}/camera"

    def test_rtsp(self):
        uri = self.serve_rtsp(
            f"{SOUND} name=pay0 {WHITE} ! x264enc tune=zerolatency key-int-max=5"
            " ! rtph264pay name=pay1 config-interval=-1"
        )
        self.convert("--frames=10", uri, "out.mp4", **self.direct)
        self.assert_near(self.played("out.mp4"), np.full((10, 48, 64), 255), 2)
        self.assert_refused(
            ".*/absent: .*Not Found.*", uri.replace("camera", "absent"), "-", **self.direct
        )

    def test_the_frame_that_a_parser_held_back_does_not_end_a_silence(self):
        frames = itertools.count()

        def pause(_pad, _info):
            time.sleep(3 * (next(frames) == 30))
            return Gst.PadProbeReturn.OK

        def configure(_factory, media):
            source = media.get_element().get_by_name("encoder").get_static_pad("src")
            source.add_probe(Gst.PadProbeType.BUFFER, pause)

        encoder = "x264enc name=encoder tune=zerolatency key-int-max=5"
        uri = self.serve_rtsp(f"{WHITE} ! {encoder} ! rtph264pay name=pay0 config-interval=-1")
        self.server.get_mount_points().match("/camera")[0].connect("media-configure", configure)
        run = self.run_command("--timeout=2", "--frames=40", uri, "-", **self.direct)
        self.assertIn(b"no frame came for 2 s", run.stderr)

    def test_rtsp_that_carries_a_transport_stream(self):
        encoder = "x264enc tune=zerolatency key-int-max=5"
        uri = self.serve_rtsp(f"{WHITE} ! {encoder} ! mpegtsmux ! rtpmp2tpay name=pay0")
        self.assert_near(
            self.frames("--frames=3", uri, **self.direct), np.full((3, 48, 64), 255), 2
        )

    def test_rtsp_that_ffmpeg_would_garble_is_refused(self):
        uri = self.serve_rtsp(f"{WHITE} ! rtpvrawpay name=pay0")
        self.assert_refused(".*: FFmpeg garbles .*", uri, "out.mp4", **self.direct)

    def test_rtsp_with_sound_alone(self):
        uri = self.serve_rtsp(f"{SOUND} name=pay0")
        self.assert_refused(
            ".*/camera: it holds no picture or video", uri, "out.mp4", **self.direct
        )

    def test_a_silent_server_is_an_error(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            for scheme in ["rtsp", "http"]:
                with self.subTest(scheme):
                    uri = f"{scheme}://127.0.0.1:{server.getsockname()[1]}/x"
                    error = f"cannot convert {uri}: no frame came for 1 s"
                    self.assert_refused(error, "--timeout=1", uri, "out.mp4", **self.direct)

    def serve_once(self, data, stays=None, length=None, status="200 OK"):
        """With no length by default, as a camera does. The connection lasts until `stays` is set."""
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))

        def answer():
            with server.accept()[0] as client, contextlib.suppress(ConnectionError):
                client.recv(9999)
                stated = f"Content-Length: {length}\r\n" * bool(length)
                client.sendall(f"HTTP/1.0 {status}\r\n{stated}\r\n".encode() + data)
                if stays:
                    stays.wait(LIMIT)

        threading.Thread(target=answer, daemon=True).start()
        return f"http://127.0.0.1:{server.getsockname()[1]}/camera"

    def kept_frames(self, cause, status, message):
        self.assertEqual((status, self.get("out.mp4")), (1, b"kept"), message)
        line = f"cudagray: cannot convert .*: {cause}; kept (\\d+) frames? .* in (\\S+)\n"
        count, name = re.fullmatch(line, message.decode()).groups()
        self.assertEqual(len(played := self.played(name)), int(count))
        return played

    def test_an_http_camera_that_goes_away_is_a_failure(self):
        self.put("out.mp4", b"kept")
        for name, how in {
            "in.mpjpeg": "-f mpjpeg -q:v 1 -pix_fmt yuvj420p",
            "in.ts": f"{H264} -pix_fmt yuv420p",
            "in.mkv": f"{H264} -pix_fmt yuv420p -live 1",
            "in.flv": f"{H264} -pix_fmt yuv420p -flvflags no_duration_filesize",
        }.items():
            with self.subTest(name):
                uri = self.serve_once(self.get(self.make(name, counting(200), how)))
                run = self.run_command(uri, "out.mp4", **self.direct)
                played = self.kept_frames("the live stream ended", run.returncode, run.stderr)
                self.assert_near(played, counting(200), 3)

    def test_a_video_with_a_duration_and_no_size_must_come_whole(self):
        self.put("out.mp4", b"kept")
        for name in ["in.mkv", "in.mp4", "in.avi"]:
            with self.subTest(name):
                how = f"{H264} -pix_fmt yuv420p -movflags faststart"
                data = self.get(self.make(name, noise(100, 48, 64), how))
                self.assert_near(
                    self.frames(self.serve_once(data), **self.direct), self.frames(name)
                )
                run = self.run_command(
                    self.serve_once(data[: len(data) // 2]), "out.mp4", **self.direct
                )
                self.kept_frames("it is truncated .*", run.returncode, run.stderr)

    def test_ctrl_c_is_the_normal_end_of_an_http_camera(self):
        self.put("out.mp4", b"old")
        self.addCleanup((stays := threading.Event()).set)
        data = self.get(self.make("in.ts", counting(200), f"{H264} -pix_fmt yuv420p"))
        with self.running(self.serve_once(data, stays), "out.mp4", **self.direct) as process:
            self.wait_for_draft()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(LIMIT), 0)
        self.assert_near(played := self.played("out.mp4"), counting(len(played)), 3)

    def test_an_rtsp_camera_that_goes_away_is_a_failure(self):
        self.put("out.mp4", b"kept")
        uri = self.serve_rtsp(f"{WHITE.replace('I420', 'UYVY')} ! rtpvrawpay name=pay0")
        uri = uri.replace("rtsp:", "rtspt:")
        with self.running(uri, "out.mp4", **self.direct) as process:
            self.wait_for_draft()
            self.server.client_filter(lambda *_: GstRtspServer.RTSPFilterResult.REMOVE)
            message = process.communicate(timeout=LIMIT)[1]
        self.assertGreaterEqual(self.kept_frames(".*", process.returncode, message).min(), 253)

    def test_a_slow_camera_gives_its_first_frame_before_a_second_has_been_sent(self):
        self.addCleanup((stays := threading.Event()).set)
        for name, how in {
            "in.mpjpeg": "-f mpjpeg -q:v 1 -pix_fmt yuvj420p",
            "in.flv": f"{H264} -pix_fmt yuv420p -flvflags no_duration_filesize+no_sequence_end",
        }.items():
            with self.subTest(name):
                uri = self.serve_once(self.get(self.make(name, counting(3), how)), stays)
                self.assert_near(self.frames("--frames=2", uri, **self.direct), counting(2), 2)

    def test_lost_packets_of_a_live_stream_are_a_warning(self):
        self.addCleanup((stays := threading.Event()).set)
        data = self.get(self.make("in.ts", noise(60, 48, 64), f"{H264} -pix_fmt yuv420p -g 10"))
        uri = self.serve_once(data[: 188 * 200] + data[188 * 205 :], stays)
        run = self.convert("--frames=50", uri, "-", **self.direct)
        self.assertRegex(
            run.stderr, rb"\Acudagray: warning: it is damaged near frame .*\n.* 50 frames"
        )

    def serve_files(self, handler=Files, tls=None):
        files = functools.partial(handler, directory=self.folder)
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), files))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"

    def make_playlist(self):
        self.make("in.mp4", counting(20), f"{H264} -pix_fmt yuv420p -g 10")
        self.ffmpeg("-i in.mp4 -c copy -hls_time 0.4 in.m3u8")
        return self.get("in.m3u8")

    def test_http_gives_the_same_as_the_file(self):
        self.put("in.bmp", encoded(BARS, "bmp"))
        self.make_playlist()
        self.ffmpeg("-i in.mp4 -c copy in.h264")
        self.make("long.mp4", noise(40, 96, 128), "-c:v libx264 -qp 1 -pix_fmt yuv420p")
        self.ffmpeg("-ss 0.48 -i long.mp4 -c copy trimmed.mp4")
        sites = [self.serve_files(), self.serve_files(FilesInRanges)]
        for name in ["in.bmp", "in.mp4", "in0.ts", "in.h264", "in.m3u8", "trimmed.mp4"]:
            expected = self.frames(name)
            for site in sites:
                with self.subTest(name=name, site=site):
                    self.assert_near(self.frames(f"{site}/{name}", **self.direct), expected)
        self.assertEqual(len(expected), 28)

    def test_a_compressed_download_is_longer_than_its_stated_length(self):
        packed = gzip.compress(
            self.get(self.make("in.ts", counting(30), f"{H264} -pix_fmt yuv420p"))
        )
        uri = self.serve_once(packed, length=len(packed), status="200 OK\r\nContent-Encoding: gzip")
        self.assert_near(self.frames(uri, **self.direct), counting(30), 2)

    def test_a_download_that_is_cut_is_damage(self):
        self.put("out.mp4", b"kept")
        data = self.get(self.make("in.ts", noise(30, 48, 64), f"{H264} -pix_fmt yuv420p"))
        uri = self.serve_once(data[: len(data) // 2], length=len(data))
        run = self.run_command(uri, "out.mp4", **self.direct)
        self.assertGreater(
            len(self.kept_frames(".*(?:connection|damaged).*", run.returncode, run.stderr)), 10
        )

    def test_an_encrypted_playlist_is_read_from_a_folder_and_from_a_server(self):
        self.make_playlist()
        key = f"-hls_enc_key {'0' * 16} -hls_enc_key_url key.ts"  # FFmpeg refuses a local .key.
        self.ffmpeg(f"-i in.mp4 -c copy -hls_enc 1 {key} in.m3u8")
        self.assertIn(b"AES-128", self.get("in.m3u8"))
        for source in ["in.m3u8", f"{self.serve_files()}/in.m3u8"]:
            self.assert_near(self.frames(source, **self.direct), counting(20), 2)

    def test_a_list_opens_nothing_that_the_user_did_not_name(self):
        playlist = self.make_playlist()
        self.assert_near(self.frames("in.m3u8"), counting(20), 2)
        site = self.serve_files()
        (self.folder / "below").mkdir()
        (self.folder / "below/link0.ts").symlink_to("../in0.ts")
        for name, data, is_remote in [
            ("disguised.mp4", playlist, False),
            ("concat.mp4", b"ffconcat version 1.0\nfile in.mp4\n", False),
            ("concat.mp4", b"ffconcat version 1.0\nfile in.mp4\n", True),
            ("below/up.m3u8", playlist.replace(b"\nin", b"\n../in"), False),
            ("below/link.m3u8", playlist.replace(b"\nin", b"\nlink"), False),
            ("web.m3u8", playlist.replace(b"\nin", f"\n{site}/in".encode()), False),
            ("local.m3u8", playlist.replace(b"\nin", f"\nfile:{self.folder}/in".encode()), True),
        ]:
            with self.subTest(name=name, is_remote=is_remote):
                source = f"{site}/" * is_remote + self.put(name, data)
                error = ".*: (it is a list of other files|a part of it cannot be opened).*"
                self.assert_refused(error, source, "out.raw", **self.direct)

    def test_https_needs_a_certificate_that_is_trusted(self):
        def serve(name):
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
            names = f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
            command = f"openssl {request} {names} -keyout {name}.key -out {name}.pem"
            subprocess.run(command.split(), cwd=self.folder, capture_output=True, check=True)
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(self.folder / f"{name}.pem", self.folder / f"{name}.key")
            return self.serve_files(tls=tls)

        trusted, stranger, plain = serve("trusted"), serve("stranger"), self.serve_files()
        env = self.direct["env"] | {"SSL_CERT_FILE": "trusted.pem"}
        playlist = self.make_playlist()
        self.assert_near(self.frames(f"{trusted}/in.m3u8", env=env), counting(20), 2)
        for name, site in [("stranger.m3u8", stranger), ("plain.m3u8", plain)]:
            self.put(name, playlist.replace(b"\nin", f"\n{site}/in".encode()))
        redirection = self.serve_once(b"", status=f"302 Found\r\nLocation: {stranger}/in.mp4")
        for uri in [f"{stranger}/in.mp4", f"{trusted}/stranger.m3u8", redirection]:
            with self.subTest(uri):
                self.assert_refused(".*certificate.*", uri, "out.raw", env=env)
        self.assert_refused(".*not on whitelist.*", f"{trusted}/plain.m3u8", "out.raw", env=env)


class CameraTest(CommandTestCase):
    def camera(self, fourcc, frame):
        return os.environ | {
            "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {FAKE_CAMERA}",
            "CAMERA_FOURCC": fourcc,
            "CAMERA_FRAME": self.put("frame", frame),
        }

    def test_a_silent_camera_is_an_error(self):
        env = self.camera("GREY", BARS.tobytes()) | {"CAMERA_IS_SILENT": "1"}
        self.assert_refused(".*: no frame came for 1 s", "--timeout=1", "/dev/zero", "-", env=env)

    def test_each_kind_of_camera(self):
        luma = np.round(16 + BARS * (219 / 255)).astype(np.uint8)
        for fourcc, frame, tolerance in [
            ("YUYV", np.stack([luma, np.full_like(luma, 128)], axis=2).tobytes(), 1),
            ("GREY", BARS.tobytes(), 0),
            ("RGGB", BARS.tobytes(), 0),
            ("MJPG", encoded(BARS, "jpeg", quality=100).ljust(BARS.size, b"\0"), 1),
        ]:
            with self.subTest(fourcc):
                frames = self.frames("--frames=9", "/dev/zero", env=self.camera(fourcc, frame))
                self.assert_near(frames[..., 8::16], np.stack([BARS[:, 8::16]] * 9), tolerance)

    def test_a_device_that_is_no_camera(self):
        self.assert_refused("cannot convert /dev/null: .*V4L2.*", "/dev/null", "out.png")


if __name__ == "__main__":
    FAKE_CAMERA = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
