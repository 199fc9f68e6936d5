import pytest
import trustme

from tests.settings import network
from webmagic.net.tls import CA_VARIABLES


@pytest.fixture(autouse=True)
def no_extra_authorities(monkeypatch):
    for name in CA_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with network.Witness() as standin:
        yield standin


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(scope="session")
def tinyproxy(tmp_path_factory):
    with network.tinyproxy(tmp_path_factory.mktemp("tinyproxy")) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def microsocks():
    with network.microsocks() as proxy:
        yield proxy


@pytest.fixture(params=["tinyproxy", "microsocks"])
def proxy(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def authority_file(authority, tmp_path_factory):
    path = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(path)
    return str(path)


@pytest.fixture
def trusted(authority_file, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", authority_file)


@pytest.fixture
def secure_site(authority):
    with network.Witness(tls=network.serving_as(authority, "127.0.0.1", "example.com")) as site:
        yield site
