"""`leaflens serve`: the web app and the HTTP API."""

from pathlib import Path
from typing import Annotated

import typer

import leaflens
from leaflens.errors import UsageError

DataDir = Annotated[
    Path | None,
    typer.Option(
        help="The folder for accounts, scans and photos.",
        envvar="LEAFLENS_DATA_DIR",
        show_default="your user's data folder",
    ),
]


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets phones in, over HTTPS.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    data_dir: DataDir = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A shipped model or a folder. Repeat for several.", show_default="crops"),
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Your own HTTPS certificate (PEM)."),
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Its private key, if in a separate file."),
    ] = None,
    behind_proxy: Annotated[
        bool, typer.Option("--behind-proxy", help="Serve plain HTTP to a proxy that does HTTPS.")
    ] = False,
    proxy_address: Annotated[
        list[str] | None,
        typer.Option(help="The proxy's IP address or network.", show_default="this computer"),
    ] = None,
) -> None:
    """Start the web app and the HTTP API."""
    import uvicorn

    from leaflens.web.app import create_app
    from leaflens.web.serving.addresses import is_loopback, listen
    from leaflens.web.serving.server import Exposure, announce, configure
    from leaflens.web.storage.folder import default_data_dir

    if key and not certificate:
        raise UsageError("--key needs --certificate.")
    if proxy_address and not behind_proxy:
        raise UsageError("--proxy-address needs --behind-proxy.")
    data_dir = data_dir or default_data_dir()
    with listen(host, port) as listener:
        models = [leaflens.load(name) for name in model] if model else [leaflens.load()]
        exposure = Exposure(
            host=host,
            port=listener.getsockname()[1],
            loopback=is_loopback(listener),
            certificate=certificate,
            key=key,
            proxies=tuple(proxy_address or ("127.0.0.1", "::1")) if behind_proxy else (),
        )
        config = configure(create_app(data_dir, models), data_dir, exposure)
        announce(config, data_dir, exposure)
        uvicorn.Server(config).run([listener])
