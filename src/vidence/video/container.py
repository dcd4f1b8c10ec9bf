"""One local file opened by FFmpeg, which is allowed to open nothing else."""

import stat
from pathlib import Path

import av
from av.container import InputContainer

from vidence.errors import VideoError

MAX_FRAME_SIDE = 8192
BROADCAST_FORMATS = ("mpeg", "mpegts")
"""These have no header, so recordings can be cut and joined anywhere, and their streams and clocks may change."""
# Formats that hold their own pictures. FFmpeg also reads playlists and scripts, which name other files and hosts.
_FORMATS = (
    "mov,matroska,avi,flv,live_flv,asf,mpeg,mpegts,mxf,ogg,rm,dv,nut,ivf,gif,apng,swf,wtv,dhav,yuv4mpegpipe,"
    "mpegvideo,m4v,h261,h263,h264,hevc,vvc,vc1,av1,obu,mjpeg"
)
# Without `resync_size`, a transport stream ends at its first 64 kB of damage.
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": _FORMATS, "resync_size": str(2**31 - 1)}


def open_container(path: str | Path, format: str | None = None, **options: object) -> InputContainer:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise VideoError("it is not a regular file")
        if not status.st_size:
            raise VideoError("the file is empty")
        # With the protocol spelt out, no file name can be taken for a URL.
        return av.open(
            f"file:{Path(path).absolute()}",
            format=format,
            options=decoder_options(),
            container_options=_OPTIONS | {name: str(value) for name, value in options.items()},
            metadata_errors="ignore",
        )
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise VideoError(f"it cannot be opened ({error.strerror})") from error
    except (av.FFmpegError, OSError) as error:
        raise VideoError("it is not a video file, or its header is damaged or missing") from error


def format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def decoder_options() -> dict[str, str]:
    return {"max_pixels": str(MAX_FRAME_SIDE**2)}


def past_the_limit(decoder: av.VideoCodecContext) -> str:
    """Empty, or how the frames that the decoder was last told of are too large."""
    if decoder.width * decoder.height <= MAX_FRAME_SIDE**2:
        return ""
    return f"frames of {decoder.width}x{decoder.height} pass the limit of {MAX_FRAME_SIDE}x{MAX_FRAME_SIDE} pixels"
