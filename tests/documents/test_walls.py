"""A page that stands in for another is never `ok`, and a real one with the same parts always is."""

import itertools

import pytest

import webmagic
from tests.documents.samples import PARAGRAPHS, paragraphs, pdf, site_page
from tests.support.checks import fails
from tests.support.standin import Answer

FRAME = (
    "<header><a href=/>Reef Letters</a></header>{}"
    "<footer><p>© 2026 Tide Press. All rights reserved.</p><a href=/terms>Terms</a></footer>"
)
BANNER = (
    "<div class=cookie-banner><h2>We value your privacy</h2><p>We use cookies to improve your "
    "experience. Please accept cookies to continue.</p><button>Accept all</button></div>"
)
SCRIPT = "<script src=/app.js></script>"


def form(user="Email", password="Password", go="Sign in"):
    return (
        f"<form method=post><label>{user}</label><input name=u><label>{password}</label>"
        f"<input type=password name=p><button>{go}</button></form>"
    )


def page(title, body):
    return f"<!doctype html><title>{title}</title><body>{FRAME.format(body)}"


SIGN_INS = [
    page("Sign in | Reef Letters", f"<h1>Sign in</h1>{form()}<a href=/r>Forgot password?</a>"),
    page("Reef Letters", f"<main><h1>Welcome back</h1>{form()}</main>"),
    page(
        "Library proxy",
        f"<h1>Coast University</h1><p>Enter your user name and password.</p>{form()}",
    ),
    page("Log in", f"<h1>Log in</h1>{form()}<p>{PARAGRAPHS[0]}</p>"),
    page(
        "Sign in to your account",
        "<form><label>Email</label><input type=email><button>Next</button></form>",
    ),
    page("Coral cover", "<h1>Coral cover</h1><p>You must be logged in to view this page.</p>"),
    page("Proxy", "<table><tr><th>Username<td><input><tr><th>Password<td><input type=password>"),
    page("Reef Letters", f"<main>{form()}<p>New here?</main><div><p>{PARAGRAPHS[0]}</div>"),
    page("Library access", f"<h1>Library access</h1>{form('Card number', 'PIN', 'Go')}"),
    page(
        "Kirjasto",
        "<h1>Kirjasto</h1><p>Tämä aineisto on vain kirjaston asiakkaille.</p>"
        + form("Kortin numero", "Tunnusluku", "Jatka"),
    ),
    page("Anmeldung", form("Benutzername", "Passwort", "Anmelden")),
    page(
        "Revue",
        "<p>Connectez-vous pour continuer.</p>" + form("Identifiant", "Mot de passe", "Valider"),
    ),
    page("Iniciar sesión", form("Usuario", "Contraseña", "Entrar")),
    page("统一身份认证", form("用户名", "密码", "登录")),
    page("ログイン", form("ID", "パスワード", "送信")),
]
CONSENTS = [
    page(
        "Error - Cookies Turned Off",
        "<h1>Cookies Turned Off</h1><p>This site requires cookies. Your browser does not "
        "accept cookies. "
        "There are many reasons why one could not be set. The date on your computer may "
        "be in the past.</p>",
    ),
    page("Journal", "<p>Cookies are off. Please enable cookies and try again.</p>"),
    page(
        "Before you continue",
        "<h1>Before you continue</h1><p>We use cookies and data to run our services and measure "
        "audiences.</p><form><button>Reject all</button><button>Accept all</button></form>",
    ),
    page("Reef Letters", BANNER),
    page(
        "Tageblatt",
        "<h1>Willkommen beim Tageblatt</h1><p>Wir und unsere Partner verarbeiten Daten, um Werbung "
        "zu zeigen. Ihre Einwilligung können Sie widerrufen.</p><button>Akzeptieren und "
        "weiter</button>",
    ),
    page(
        "Le Quotidien", "<p>Pour continuer, acceptez les cookies.</p><button>Tout accepter</button>"
    ),
    page(
        "Diario", "<h1>Antes de continuar</h1><p>Usamos cookies.</p><button>Aceptar todo</button>"
    ),
]
DOWNLOADS = [
    page(
        "Preparing to download ...",
        "<p>An official website of the government.</p><h1>Preparing to download ...</h1>" + SCRIPT,
    ),
    page(
        "Repository",
        "<p>Your download will begin shortly. If it does not, <a href=/f>click here</a>.</p>",
    ),
    page("Archiv", "<h1>Ihr Download wird vorbereitet</h1><p>Bitte warten Sie einen Moment.</p>"),
]
PROOFS = [
    page(
        "Git",
        "<p>Your browser is solving a proof-of-work challenge. This takes a few seconds.</p>"
        + SCRIPT,
    ),
    page("Проверка браузера", "<p>Проверка займёт несколько секунд.</p>" + SCRIPT),
]
KINDS = {"sign-in": SIGN_INS, "consent": CONSENTS, "download": DOWNLOADS, "proof-of-work": PROOFS}


@pytest.mark.parametrize(
    ("kind", "html"),
    [
        pytest.param(kind, html, id=f"{kind} {n}")
        for kind in KINDS
        for n, html in enumerate(KINDS[kind])
    ],
)
def test_a_wall_is_blocked_and_asked_for_again(web, server, kind, html):
    url = server.on("/page", html, site_page(paragraphs()))

    (row,) = web.fetch(url).itertuples()

    assert row.status == "blocked"
    assert kind in row.notice and "Try" in row.notice
    assert web.fetch(url)["status"][0] == "ok"


@pytest.mark.parametrize(
    "html",
    [
        page("Atlas", f"<div id=content></div>{SCRIPT}"),
        page("Atlas", f"{BANNER}<main></main>{SCRIPT}"),
        page("Atlas", f"<div class=x1></div>{SCRIPT}"),
        page("Atlas", f"<div id=viewer><div class=spinner></div></div>{SCRIPT}"),
        page("Atlas", f"<div><p>Chargement…</p></div>{SCRIPT}"),
        page(
            "Atlas",
            f"<h1>Atlas</h1><p><a href=/a>Maps</a></p><noscript>Bitte aktivieren Sie "
            f"JavaScript.</noscript>{SCRIPT}",
        ),
        page(
            "Redirecting",
            "<p>Go on <a href=/q>here</a> if nothing happens.</p><script>location='/q'</script>",
        ),
        '<meta http-equiv=refresh content="0;url=/new"><p>We have a new home.</p>',
    ],
    ids=[
        "named gap",
        "a banner",
        "bare gap",
        "spinner",
        "loading",
        "plea",
        "forwards by script",
        "by refresh",
    ],
)
def test_a_shell_or_a_stub_is_empty(html):
    assert webmagic.read_page(html, "https://example.org/").status == "empty"


@pytest.mark.parametrize(
    "html",
    [
        page("Page not found | Reef Letters", "<h1>Oops!</h1><p>Try a search, or go back.</p>"),
        page("Reef Letters", "<h1>404</h1>"),
        page("Reef Letters", "<h1>Lost at sea</h1><p>The page you requested does not exist.</p>"),
        page("Reef Letters", "<main><p>Sorry, we couldn’t find that page.</p></main>"),
        page("Tageblatt", "<h1>Seite nicht gefunden</h1><p>Bitte prüfen Sie die Adresse.</p>"),
    ],
    ids=itertools.count(),
)
def test_a_page_that_was_not_found_is_not_read_though_it_came_with_200(web, server, html):
    row = web.fetch(server.on("/gone", html)).iloc[0]
    assert row.status == "empty"
    assert "not found" in row.notice and "wayback" in row.notice
    assert not isinstance(row.text, str)


def test_a_real_404_still_quotes_the_site(web, server):
    body = b"<title>Not found</title><p>This page no longer exists."
    gone = server.on("/gone", Answer(body, status=404, headers={"Content-Type": "text/html"}))
    pages = web.fetch([gone, server.on("/here", site_page(paragraphs()))])
    assert "no longer exists" in pages["notice"][0]


SHORT = "<h1>Opening hours</h1><p>The reading room is closed today.</p>"
FILES = "".join(f"<li><a href=/{year}.csv>Counts for {year}</a>" for year in range(2000, 2020))


@pytest.mark.parametrize(
    "html",
    [
        page("Hours", f"{SHORT}<aside>{form()}</aside>"),
        page("Hours", f"{SHORT}<h2>Your loans</h2>{form('Card number', 'PIN', 'Go')}"),
        page("Hours", f"{form()}<h1>Hours</h1><div>The reading room is closed today.</div>"),
        page("Data", f"<h1>Data</h1><ul>{FILES[: len(FILES) // 2]}</ul><h2>Members</h2>{form()}"),
        page("Pumps", f"<h1>Pumps</h1>{paragraphs()}{form()}"),
        page("404 Not Found", f"<h1>404 Not Found</h1>{paragraphs()}"),
        page("Wreck", "<h1>Wreck not found</h1><p>Divers searched the bay for a week.</p>"),
        page("Hours", f"<div class=has-sidebar>{SHORT}</div><div id=modal-root></div>{SCRIPT}"),
        page(
            "Hours",
            f"{BANNER}<main><div hidden><div>{'</div><div>'.join(PARAGRAPHS)}</main>{SCRIPT}",
        ),
        page("Hours", f"<div><h2>Sign in</h2>{form()}</div>{SHORT}"),
        page("Hours", BANNER + SHORT),
        page("Hours", BANNER + "<p>The reading room is closed today.</p>"),
        page("Hours", f"<div class=has-sidebar>{SHORT}</div>{BANNER}"),
        page("Hours", SHORT + "<p>You must be logged in to post a comment.</p>"),
        page("Hours", SHORT + "<p>Sign in to view your loans.</p>"),
        page("Hours", f"{SHORT}<div id=content></div><p>Loading…</p>{SCRIPT}"),
        page(
            "Data",
            f"<ul>{FILES}</ul>{BANNER}{form()}<noscript>Please enable "
            f"JavaScript.</noscript>{SCRIPT}",
        ),
        page(
            "Counts",
            f"<table><tr><th>Site<th>Fish<tr><td>North<td>41<tr><td>South<td>17</table>{BANNER}",
        ),
        page(
            "Counts",
            f"<h1>Counts</h1><table><tr><th>Site<th>Fish<tr><td>North<td>41</table>{form()}",
        ),
        page(
            "How to log in",
            f"<aside>{form()}</aside><h1>How to log in</h1><p>Use your e-mail and password.</p>",
        ),
        page(
            "Login",
            "<h1>Login</h1><p>The login endpoint takes a password and returns a session.</p>",
        ),
        page(
            "Cookie policy",
            f"<h1>Cookie policy</h1><p>We use two cookies. Neither cookie tracks you.</p>{BANNER}",
        ),
        page("Consent", f"<h1>Consent</h1><p>Every diver gave written consent.</p>{BANNER}"),
        page(
            "Redirection",
            "<h1>Redirection</h1><p>A shell sends output to a file when it meets this sign.</p>",
        ),
        page(
            "Proof of work",
            f"<h1>Proof of work</h1><p>Miners earn coins by solving a proof of "
            f"work.</p>{paragraphs()}",
        ),
        page(
            "Tool 2.1", f"<h1>Tool 2.1</h1>{paragraphs()}<p>Your download will begin shortly.</p>"
        ),
    ],
    ids=itertools.count(),
)
def test_a_real_page_with_the_same_parts_is_ok(html):
    assert webmagic.read_page(html).status == "ok"


@pytest.mark.parametrize(
    ("title", "text", "status", "kind"),
    [
        (
            "Sign in",
            "# Sign in\n\nEmail\n\nPassword\n\n[Forgot password?](https://a.example/r)",
            "blocked",
            "sign-in",
        ),
        ("Revue", "Connectez-vous pour lire cet article.", "blocked", "sign-in"),
        ("Cookies Turned Off", "This site requires cookies.", "blocked", "consent"),
        (
            "Post",
            "## We value your privacy\n\nWe and our partners use cookies.\n\nAccept all",
            "blocked",
            "consent",
        ),
        ("PMC", "Preparing to download ...", "blocked", "download"),
        ("App", "You need to enable JavaScript to run this app.", "empty", "JavaScript"),
        (
            "Hours",
            "# Hours\n\nThe reading room is closed today.\n\nPassword\n\nAccept all",
            "ok",
            "",
        ),
    ],
)
def test_a_hosted_readers_text_is_judged_alike(web, server, title, text, status, kind):
    server.on("/jina", {"code": 200, "data": {"title": title, "content": text}})
    row = web.fetch("https://example.org/x", provider="jina").iloc[0]
    assert row.status == status
    assert kind in str(row.notice)


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
@pytest.mark.parametrize(
    ("sent", "declared", "said"),
    [
        ("5 µg".encode("latin-1"), "utf-8", "not in its charset"),
        ("5 µg".encode(), "iso-8859-1", "seems to be UTF-8"),
        ("5 µg".encode(), "utf-8", None),
        ("5 µg".encode("latin-1"), "iso-8859-1", None),
        ("The sign \ufffd marks a lost letter".encode(), "utf-8", None),
    ],
)
def test_a_wrong_charset_gets_a_notice(web, server, kind, sent, declared, said):
    answer = Answer(b"<p>" + sent, headers={"Content-Type": f"{kind}; charset={declared}"})
    notices = web.fetch(server.on("/dose", answer))["notice"].dropna().tolist()
    assert [said in notice for notice in notices] == ([True] if said else [])


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (pdf([["One"]]), "a PDF"),
        (pdf([["One"]]).decode("latin-1"), "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a data file"),
    ],
    ids=["PDF", "PDF as text", "image"],
)
def test_read_page_refuses_what_is_no_page(given, said):
    with fails("INVALID_INPUT", said):
        webmagic.read_page(given)
