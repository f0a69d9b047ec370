"""Run the app: plain HTTP on loopback or behind a proxy, HTTPS anywhere else."""

import ipaddress
import sys
from dataclasses import dataclass
from pathlib import Path

import segno
import uvicorn
from fastapi import FastAPI

from leaflens.errors import UsageError
from leaflens.web.serving.addresses import reachable_hosts, url_of
from leaflens.web.serving.certificate import fingerprint, own_certificate


@dataclass(frozen=True)
class Exposure:
    """How the server faces the network."""

    host: str
    port: int
    loopback: bool
    certificate: Path | None = None
    key: Path | None = None
    proxies: tuple[str, ...] = ()
    """The addresses whose X-Forwarded headers are believed."""

    @property
    def needs_own_certificate(self) -> bool:
        return not (self.loopback or self.proxies or self.certificate)


def configure(app: FastAPI, data_dir: Path, exposure: Exposure) -> uvicorn.Config:
    certificate = exposure.certificate
    if exposure.needs_own_certificate:
        certificate = own_certificate(data_dir, reachable_hosts(exposure.host))
    for proxy in exposure.proxies:
        try:
            ipaddress.ip_network(proxy)
        except ValueError as error:
            raise UsageError(f"--proxy-address takes an IP address or network: {error}.") from error
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=exposure.key,
        proxy_headers=bool(exposure.proxies),
        forwarded_allow_ips=list(exposure.proxies),
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=10,
    )
    try:
        config.load()
    except OSError as error:
        raise UsageError(
            f"Cannot use the certificate {certificate} ({error}). "
            "It must be a PEM file, with its private key inside it or given by --key."
        ) from error
    return config


def announce(config: uvicorn.Config, data_dir: Path, exposure: Exposure) -> None:
    scheme = "https" if config.is_ssl else "http"
    first, *others = [
        url_of(scheme, host, exposure.port) for host in reachable_hosts(exposure.host)
    ]
    print(f"Leaflens is running at {first}")
    if others:
        print(f"Also at {', '.join(others)}")
    if exposure.proxies:
        print(f"It takes client addresses from the proxy at {', '.join(exposure.proxies)}.")
    elif exposure.loopback:
        print("Only this computer can reach it. For a phone, start it with --host 0.0.0.0.")
    else:
        print("Scan this with a phone on the same network:")
        segno.make_qr(first).terminal(compact=True, border=2)
    if exposure.needs_own_certificate:
        print("The certificate is self-signed, so the browser warns once. Its SHA-256 fingerprint:")
        print(fingerprint(Path(str(config.ssl_certfile))))
    print(f"Accounts and scans are kept in {data_dir}. Press Ctrl+C to stop.")
    sys.stdout.flush()
