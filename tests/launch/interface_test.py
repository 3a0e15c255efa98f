"""Each line of released_interface.txt must still describe the plugin, which may only add to them.

Usage: interface_test.py [--print | --without-cuda-memory]
"""

import os
import re
import sys
from pathlib import Path

from support import ROOT, skip

os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # The same messages on every machine.
try:
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import GObject, Gst
except (ImportError, ValueError) as error:
    skip(f"this needs PyGObject and GStreamer's introspection data: {error}")

FRAME = "videotestsrc num-buffers=1"
# A source and the element's properties.
RUNS = {
    "a timed frame": (FRAME, "backend=cpu timing=true"),
    "no GPU": (FRAME, ""),
    "no GPU, cuda": (FRAME, "backend=cuda"),
    "no such device": (FRAME, "cuda-device-id=99"),
    "a short buffer": (
        "fakesrc num-buffers=1 sizetype=fixed ! {caps},width=640,height=480",
        "backend=cpu",
    ),
    "oversize caps": ("fakesrc num-buffers=1 ! {caps},width=300000,height=1", "backend=cpu"),
}
FLAGS = {
    "readable": GObject.ParamFlags.READABLE,
    "writable": GObject.ParamFlags.WRITABLE,
    "controllable": Gst.PARAM_CONTROLLABLE,
    "mutable-ready": Gst.PARAM_MUTABLE_READY,
    "mutable-playing": Gst.PARAM_MUTABLE_PLAYING,
}


def fields(structure):
    for name in map(structure.nth_field_name, range(structure.n_fields())):
        yield f"{structure.get_name()} has {name}, a {structure.get_field_type(name).name}"


def properties(element):
    for spec in element.list_properties():
        if not (spec.owner_type.name.startswith("GstCuda") or spec.name == "qos"):
            continue
        # PyGObject alone cannot read an array.
        value = None if spec.value_type.name == "GstValueArray" else element.get_property(spec.name)
        flags = " ".join(name for name, flag in FLAGS.items() if int(spec.flags) & int(flag))
        yield f"{spec.name} is a {spec.value_type.name}, {flags}"
        if isinstance(value, Gst.Structure):
            yield f"{spec.name} starts as {value.to_string()}".split(", frames")[0]
            yield from fields(value)
        elif isinstance(value, GObject.GEnum):
            yield f"{spec.name} starts as {value.value_nick}"
            for number, member in type(value).__enum_values__.items():
                yield f"{spec.name} {number} is {member.value_nick}: {member.value_name}"
        else:
            yield f"{spec.name} starts as {value}"
        if hasattr(spec, "minimum"):
            yield f"{spec.name} runs from {spec.minimum} to {spec.maximum}"


def messages(element, source, settings):
    caps = "video/x-raw,framerate=1/1,format=" + ("NV12" if "yuv" in element else "RGB")
    pipeline = Gst.parse_launch(
        f"{source.format(caps=caps)} ! {element} name=gray {settings} ! fakesink"
    )
    pipeline.set_state(Gst.State.PLAYING)
    while message := pipeline.get_bus().timed_pop(60 * Gst.SECOND):
        if message.type == Gst.MessageType.ELEMENT:
            yield from fields(message.get_structure())
        elif message.type in (Gst.MessageType.WARNING, Gst.MessageType.ERROR):
            is_error = message.type == Gst.MessageType.ERROR
            error, _ = message.parse_error() if is_error else message.parse_warning()
            # The reason after the colon depends on the driver and on the build.
            text = error.message.split(":")[0] if "resource" in error.domain else error.message
            yield f"{'error' if is_error else 'warning'} {error.domain} {error.code}, {text}"
        if message.type in (Gst.MessageType.EOS, Gst.MessageType.ERROR):
            break
    pipeline.set_state(Gst.State.NULL)


def formats_offered_before_pngenc(element):
    chain = Gst.parse_bin_from_description(f"{element} backend=cpu ! pngenc", True)
    return re.findall(r"format=\(string\)({.*?}|\w+)", chain.sinkpads[0].query_caps().to_string())


def facts_of(factory):
    element = factory.create(None)
    kind = element.__gtype__
    yield f"is a {kind.name}, a {kind.parent.name} and a {kind.parent.parent.name}"
    yield f"has rank {factory.get_rank()} and class {factory.get_metadata('klass')}"
    for template in factory.get_static_pad_templates():
        for place, caps in enumerate(template.get_caps().to_string().split("; ")):
            yield f"{template.name_template} caps {place}: {caps}"
    yield f"before pngenc offers {formats_offered_before_pngenc(factory.get_name())}"
    yield from properties(element)
    for name, run in RUNS.items():
        yield from (f"{name}: {fact}" for fact in messages(factory.get_name(), *run))


def interface():
    Gst.init(None)
    factories = Gst.Registry.get().get_feature_list_by_plugin("cudagray")
    for factory in sorted(factories, key=Gst.Object.get_name):
        yield from (f"{factory.get_name()}: {fact}" for fact in facts_of(factory))
    options = (ROOT / "meson_options.txt").read_text()
    for option in re.findall(r"option\('(.*?)', type: '(.*?)', value: (.*?),\n", options):
        yield "build option {} is a {} that starts as {}".format(*option)


def has_grown(released, today):
    """cudatogray's lists of formats may gain some, as they do with a later GStreamer."""
    lists = re.compile(r"{ (.*?) }")
    if not released.startswith("cudatogray") or lists.sub("", released) != lists.sub("", today):
        return False
    pairs = zip(lists.findall(released), lists.findall(today))
    return all(
        old.split(", ") == [name for name in new.split(", ") if name in old.split(", ")]
        for old, new in pairs
    )


def main(option=None):
    today = list(interface())
    if option == "--print":
        print(*today, sep="\n")
        return
    released = Path(__file__).with_name("released_interface.txt").read_text().splitlines()
    if option == "--without-cuda-memory":
        released = [line for line in released if "CUDAMemory" not in line]
    broken = [
        old for old in released if not any(old == new or has_grown(old, new) for new in today)
    ]
    assert released and not broken, "\n".join(["These no longer hold:", *broken])


if __name__ == "__main__":
    main(*sys.argv[1:])
