#pragma once

#include <deque>
#include <vector>

#include "media/video/demuxer.hpp"

namespace cudagray {

// Packets from a keyframe on, whose frames a decoder can give without any others.
struct Segment {
  struct Item {
    [[nodiscard]] Packet packet() const { return {data.get(), frame, false, role}; }
    [[nodiscard]] Item as(Packet::Role unshown) const {
      return {data, frame, unshown, order, false};
    }

    std::shared_ptr<AVPacket> data;
    std::int64_t frame;
    Packet::Role role;
    std::int64_t order;
    bool gives_frame;  // In this segment.
  };

  void push(Item item) {
    packet_bytes += bytes_of(item);
    wanted += item.gives_frame && item.role == Packet::Role::kWanted ? 1 : 0;
    items.push_back(std::move(item));
  }

  Item pop() {
    Item item = std::move(items.front());
    items.pop_front();
    packet_bytes -= bytes_of(item);
    wanted -= item.gives_frame && item.role == Packet::Role::kWanted ? 1 : 0;
    return item;
  }

  // For a decoder that takes it over: the context comes first, and frames that were given are
  // hidden.
  void resume(std::vector<std::int64_t> given) {
    std::ranges::sort(given);
    std::deque<Item> own = std::exchange(items, {});
    packet_bytes = wanted = 0;
    for (Item& item : std::exchange(context, {})) {
      push(std::move(item));
    }
    for (Item& item : own) {
      push(std::ranges::binary_search(given, item.data->pts) ? item.as(Packet::Role::kHidden)
                                                             : std::move(item));
    }
  }

  // Of its packets, and of its grey once that is made.
  [[nodiscard]] std::size_t bytes(std::size_t bytes_of_a_frame) const {
    return packet_bytes + wanted * bytes_of_a_frame;
  }

  static std::size_t bytes_of(const Item& item) {
    constexpr std::size_t kBytesBesideAPacket = 1024;
    return item.data->size + kBytesBesideAPacket;
  }

  std::deque<Item> items;
  // The group before it, unless that was skipped. Damage is concealed with its frames.
  std::vector<Item> context;
  bool is_open = false;  // A decoder must be restarted for it.
  bool is_whole = false;
  bool is_sound = true;  // Its headers show no damage, and nothing irregular.
  std::int64_t end = 0;  // So many of the track's packets have been taken with its last.
  std::size_t packet_bytes = 0;
  std::size_t wanted = 0;
};

}  // namespace cudagray
