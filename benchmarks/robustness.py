"""Time and memory on large and hostile mail, each case in a process of its own under a cap (Linux).

python benchmarks/robustness.py growth     one message at its usual size, then 10 and 100 times that
python benchmarks/robustness.py limits     `mailguard scan` on messages at and past each limit
python benchmarks/robustness.py mbox 5000  `mailguard scan` on an mbox of 50, 500 and this many MB
"""

import base64
import io
import json
import random
import resource
import runpy
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable
from itertools import repeat
from pathlib import Path
from typing import Any

from PIL import Image

from mailguard import picture_memory
from mailguard.scanner import Scanner
from mailguard.sources.discovery import discover

MEMORY_CAP = 2_000_000_000
CPU_SECONDS_CAP = 120
HEAD = b"From: Pat <pat@example.org>\nSubject: Hello\n"
HTML = b"Content-Type: text/html\n\n"
PROSE = b"We meet on Thursday at nine to go through the draft, as agreed last week.\n"
ROW = b'<tr><td style="padding:4px"><a href="https://example.org/item">Item</a></td><td>' + PROSE + b"</td></tr>"


def attached(data: bytes, media_type: bytes = b"image/png") -> bytes:
    return b"Content-Type: %b\nContent-Transfer-Encoding: base64\n\n%b" % (media_type, base64.encodebytes(data))


def multipart(parts: list[bytes], boundary: bytes = b"cut") -> bytes:
    body = b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/mixed; boundary=%b\n\n%b--%b--\n" % (boundary, body, boundary)


def nested(depth: int) -> bytes:
    return b"".join(b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(depth)) + b"\nhi"


def picture(kind: str, width: int, height: int, mode: str = "RGB", **options: object) -> bytes:
    Image.linear_gradient("L").resize((width, height)).convert(mode).save(stored := io.BytesIO(), kind, **options)
    return stored.getvalue()


def png_claiming(side: int) -> bytes:
    data = picture("PNG", 100, 100)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def gif(side: int, frame_sides: list[int]) -> bytes:
    frames = (b"!\xf9\4\x08\0\0\0\0,%b\0\2\2\x44\1\0" % struct.pack("<4H", 0, 0, n, n) for n in frame_sides)
    return b"GIF89a" + struct.pack("<2H", side, side) + b"\x80\0\0\0\0\0\xff\xff\xff" + b"".join(frames) + b";"


def noise(size: int) -> bytes:
    return random.Random(0).randbytes(size)


GROWTH: dict[str, Callable[[int], bytes]] = {
    "text, 40 KB": lambda times: b"\n" + PROSE * 540 * times,
    "HTML, 5 KB": lambda times: HTML + b"<table>" + ROW * 32 * times,
    "headers, 100": lambda times: b"Received: from a.example.org by b.example.org\n" * 100 * times + b"\nhi",
    "parts, 15": lambda times: multipart([b"\n" + PROSE] * 15 * times),
    "attachment, 1 MB": lambda times: attached(noise(1_000_000) * times, b"application/pdf"),
    "pictures, 2": lambda times: multipart([attached(picture("JPEG", 1200 + n, 800)) for n in range(2 * times)]),
    "PNG, 0.5 megapixels": lambda times: attached(picture("PNG", *[int((500_000 * times) ** 0.5)] * 2, "RGBA")),
}
LIMITS: dict[str, Callable[[], bytes]] = {
    "one line of text": lambda: b"\n" + PROSE,
    "150 MB attachment": lambda: multipart([b"\n" + PROSE, attached(noise(1_000_000) * 150, b"application/zip")]),
    "200-megapixel JPEG": lambda: attached(picture("JPEG", 16_320, 12_240)),
    "64-megapixel PNG": lambda: attached(picture("PNG", 8000, 8000, "RGBA")),
    "25-megapixel WebP": lambda: attached(picture("WEBP", 5000, 5000, method=0)),
    "64-megapixel progressive JPEG": lambda: attached(picture("JPEG", 8000, 8000, progressive=True)),
    "300 MB message": lambda: b"\n" + PROSE * 4_100_000,
    "100 MB of text": lambda: b"\n" + PROSE * 1_370_000,
    "100 MB of HTML": lambda: HTML + ROW * 620_000,
    "50 MB of broken base64": lambda: b"Content-Transfer-Encoding: base64\n\n" + b"ab=" * 17_000_000,
    "a million headers": lambda: b"X-Filler: x\n" * 1_000_000,
    "60,000 encoded words": lambda: b"To: " + b"=?utf-8?q?a?= " * 60_000 + b"\n\nhi",
    "300,000 nested address groups": lambda: b"To: " + b"a:(" * 300_000 + b"\n\nhi",
    "a million parts": lambda: multipart([b"\nx"] * 1_000_000),
    "10 million false boundaries": lambda: multipart([b"\n" + b"--cut!\n" * 10_000_000]),
    "100,000 nested parts": lambda: nested(100_000),
    "a million nested tags": lambda: HTML + b"<div>" * 1_000_000,
    "19,000 nested tags": lambda: HTML + b"<div>" * 19_000,
    "5,000 tags reopened 5,000 times": lambda: (
        HTML + b"<p>" + b"".join(b"<b id=%d>" % n for n in range(5000)) + b"<p>x" * 5000
    ),
    "200 tags inside a 4 MB tag": lambda: HTML + b"<a " * 199 + b'x="%b">' % (b"y" * 4_000_000),
    "5 MB in no known charset": lambda: b"\n" + noise(5_000_000),
    "2,000 parts in no known charset": lambda: multipart([b"\n" + noise(2500)] * 1999),
    "500,000 attributes": lambda: HTML + b"<p " + b" ".join(b"a%d" % n for n in range(500_000)) + b">",
    "10-gigapixel PNG": lambda: attached(png_claiming(100_000)),
    "GIF of 100,000 frames": lambda: attached(gif(2000, [1] * 100_000)),
    "200 GIFs that grow to 62 megapixels": lambda: multipart([attached(gif(100, [1, 7900]))] * 200),
    "1,500 pictures": lambda: multipart([attached(picture("PNG", 200, 200))] * 1500),
    "100 PNGs of 64 megapixels": lambda: multipart([attached(picture("PNG", 8000, 8000, "L"))] * 100),
}


def peak_megabytes() -> int:
    """Not getrusage: its figure starts from that of the parent."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


def scan_under_cap(path: str) -> None:
    """The whole command, start-up included. Its cost is the last line of output."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
    sys.argv = ["mailguard", "scan", "--json", "--all-scores", "--jobs", "1", path]
    try:
        runpy.run_module("mailguard_cli", run_name="__main__")
    finally:
        print(json.dumps([time.process_time(), peak_megabytes()]))


def scan_warm(path: str) -> None:
    """The command's scanner without its start-up, which would drown a small message."""
    scanner, times = Scanner.for_user(all_scores=True), []
    for _ in range(3):
        picture_memory._remembered.clear()
        start = time.process_time()
        list(scanner.scan(discover([Path(path)]).read()))
        times.append(time.process_time() - start)
    print(json.dumps([min(times), peak_megabytes()]))


def measure(how: str, pieces: Iterable[bytes]) -> tuple[float, int, list[Any]]:
    """CPU seconds, peak megabytes and results for a file made of `pieces`."""
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(pieces)
        file.flush()
        output = subprocess.check_output([sys.executable, __file__, how, file.name])
    *results, (seconds, megabytes) = map(json.loads, output.splitlines())
    return seconds, megabytes, results


def scan_mbox(megabytes: int) -> None:
    """Four messages in turn: text, HTML, and two with an attachment. A message is 500 KB on average."""
    attachments = [attached(noise(size), b"application/pdf") for size in (200_000, 1_270_000)]
    bodies = [b"\n" + PROSE * 30, HTML + b"<table>" + ROW * 100, *(multipart([b"\n" + PROSE, a]) for a in attachments)]
    block = b"".join(b"From pat@example.org Mon Mar  3 09:15:00 2025\n%b%b\n\n" % (HEAD, body) for body in bodies)
    blocks = megabytes * 10**6 // len(block) + 1
    seconds, peak, results = measure("capped", repeat(block, blocks))
    assert len(results) == blocks * len(bodies)
    print(f"| {megabytes:,} MB | {len(results):,} | {seconds:.1f} s | {peak} MB |", flush=True)


def main() -> None:
    match sys.argv[1:]:
        case ["capped", path]:
            scan_under_cap(path)
        case ["warm", path]:
            scan_warm(path)
        case ["growth"]:
            for name, make in GROWTH.items():
                runs = [measure("warm", [HEAD, make(times)]) for times in (1, 10, 100)]
                print(f"| {name} | {' | '.join(f'{s * 1000:,.1f} ms, {mb} MB' for s, mb, _ in runs)} |", flush=True)
        case ["limits"]:
            for name, build in LIMITS.items():
                seconds, megabytes, [result] = measure("capped", [HEAD, build()])
                outcome = "; ".join(["error" if result["verdict"] == "error" else "scored", *result["problems"]])
                print(f"| {name} | {seconds:.1f} s | {megabytes} MB | {outcome} |", flush=True)
        case ["mbox", largest]:
            for megabytes in (50, 500, int(largest)):
                scan_mbox(megabytes)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
