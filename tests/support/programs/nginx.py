"""A real nginx on loopback, serving a folder over HTTPS with gzip, or as told."""

import contextlib
import socket
import subprocess
import time
from pathlib import Path

import trustme

from tests.support.needs import missing, program

BROTLI_MODULE = Path("/usr/lib/nginx/modules/ngx_http_brotli_filter_module.so")
CONFIG = """
{modules}
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
  types {{ text/html html; text/plain txt; image/png png; }}
  default_type application/octet-stream;
  log_format brief '$request_uri $sent_http_content_encoding';
  access_log {folder}/access.log brief;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  gzip on; gzip_types *;
  {http}
  server {{
    listen 127.0.0.1:{port} ssl; root {root};
    ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.pem;
    {server}
  }}
}}
"""


@contextlib.contextmanager
def nginx(root, folder, *, http="", server="", brotli=False):
    """Yield the address. `folder` gets access.log, and ca.pem for SSL_CERT_FILE.

    `http` and `server` are more directives for those blocks.
    """
    executable = program("nginx")
    if brotli and not BROTLI_MODULE.exists():
        missing("libnginx-mod-http-brotli-filter is not installed")
    modules = f"load_module {BROTLI_MODULE};" if brotli else ""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
        folder / "server.pem"
    )
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    config = folder / "nginx.conf"
    more = {"modules": modules, "http": http, "server": server}
    config.write_text(CONFIG.format(folder=folder, root=root, port=port, **more), encoding="utf-8")
    with subprocess.Popen([executable, "-e", "stderr", "-c", config]) as process:
        try:
            for _ in range(600):
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"https://localhost:{port}"
        finally:
            process.terminate()
