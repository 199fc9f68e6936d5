"""The words of each kind of page that stands in for another.

They cover English, German, French, Spanish, Portuguese, Italian, Dutch, Polish, Russian, Chinese,
Japanese and Korean. A space in a pattern is a space, and " | " divides alternatives. They are
matched against text in lower case, which is several times as fast as ignoring case.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple


class Wall(NamedTuple):
    notice: str
    name: re.Pattern[str]  # the whole of such a page's title, or of a part between "|" or dashes
    demand: re.Pattern[str]  # a sentence that says the reader is being held up
    topic: re.Pattern[str]  # any word that marks a sentence as the wall's own
    prompt: re.Pattern[str] | None = None  # a whole line that labels its form or its buttons
    status: Literal["blocked", "empty"] = "blocked"
    explains: bool = False  # its words are kept, for an HTTP error to quote. A row has none


def _any_of(alternatives: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\s+\|\s+", "|", alternatives.strip()))


_OWN_COPY = "save the page from your browser, and give the file to webmagic.add."

# What a wall of any kind has around it.
SMALL_PRINT = _any_of(r"""
    © | copyright | all rights reserved | \bterms\b | privacy | javascript | \bbrowser | click here
    | ^(?:home|help|contact(?: us)?|about(?: us)?|back|cancel|continue|next|submit|or)$ | need help
    | contact (?:us|support|your) | help ?desk | please wait | thank you | impressum | datenschutz
    | \bagb\b | mentions légales | aviso legal | navigateur | navegador | браузер | 浏览器
    | ブラウザ | 브라우저
""")

GREETING = _any_of(
    r"(?:welcome|(?:herzlich )?willkommen|bienven\w+|bem-vind\w+|benvenut\w+|welkom)\b.*"
)

SIGN_IN = Wall(
    f"The site sent a sign-in form in place of the page. Try signing in yourself, then {_OWN_COPY}",
    name=_any_of(r"""
        (?!how|why|can|unable|trouble|problem|help|about|fix|add|using)(?:[\w.]+ ){0,3}(?:sign
            | log)[ -]?[io]n(?: (?:page|service|required|to .{1,40} | with .{1,30} | or .{1,20}
        | via .{1,30}))? | (?:authentication|authori[sz]ation) required
        | central authentication service | password (?:protected|required) | members only
        | anmeld(?:en|ung)(?: bei .{1,40}| erforderlich)? | einloggen
        | (?:bitte )?melden sie sich an | connexion(?: à .{1,40}| requise)? | se connecter
        | connectez-vous | identifi(?:cation|ez-vous) | inicia[r]? sesión(?: en .{1,40})?
        | inicio de sesión | acceder | acceso | identifícate | entrar | iniciar sessão
        | fa(?:zer|ça) login | accedi(?: a.{1,40})? | accesso | inloggen | aanmelden | zaloguj się
        | logowanie | вход(?: в .{1,30})? | войти | авторизация | .{0,12}(?:登录|登入|登錄|身份认证)
        | .{0,12}(?:ログイン|サインイン) | .{0,12}로그인
    """),
    demand=_any_of(r"""
        (?:(?:sign|log)(?:ed|ged)?[ -]?in|authenticate)\b.{0,50} to (?:continue|proceed|view|access
            | read|see|download) | (?:sign[ -]?in|log[ -]?in|authentication) (?:is )?required
        | session has (?:expired|timed out) | (?:content|page|post) is password.protected
        | only available to (?:logged|signed|registered) | melden sie sich an, um
        | müssen (?:sich anmelden|angemeldet sein), um | anmeldung erforderlich
        | (?:connectez-vous|vous connecter|être connecté) pour (?:continuer|accéder|lire|voir
            | consulter) | inici\w+ sesión para (?:continuar|acceder|ver|leer)
        | (?:login|sessão) para (?:continuar|acessar|aceder|ver)
        | (?:accedi|accesso|accedere) per (?:continuare|leggere|visualizzare|vedere)
        | (?:log in|inloggen) om (?:verder|door) | zaloguj się, aby | войдите.{0,20}, чтобы
        | 请先?登录 | 登录后(?:查看|继续|访问) | ログイン(?:してください|が必要) | 로그인이 필요
    """),
    topic=_any_of(r"""
        (?:sign|log)(?:ed|ged|ging|ing)?[ -]?(?:in|on|up|out)\b | pass(?:word|code|key)
        | user ?(?:name|id) | account | e-?mail | remember me | credentials | authenticat
        | institution | regist | welcome | session | subscri | \baccess\b | continue with
        | authori[sz]ed | anmeld | angemeldet | melden sie | (?:pass|kenn)wort | benutzer | konto
        | connect | connexion | mot de passe | identifi | compte | sesión | contraseña | usu[aá]rio
        | cuenta | senha | \bconta\b | acced | utente | inlog | wachtwoord | gebruikers | zaloguj
        | hasł | вой[дт]и | вход | парол | логин | 登录 | 登入 | 密[码碼] | 用户名
        | [账帐帳][号號户] | ログイン | パスワード | 로그인 | 비밀번호
    """),
    prompt=_any_of(r"""
        (?:your )?(?:password|passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło
            | пароль | 密[码碼]|パスワード|비밀번호) | forgot(?:ten)? (?:your )?(?:password|e-?mail)
        | remember me | (?:user ?name|e-?mail(?: address)?)(?: or [\w -]{1,20})?
        | passwort vergessen | mot de passe oublié
        | (?:continue|sign in|log ?in) (?:with|via|through) .{1,30}
    """),
)

CONSENT = Wall(
    "The site sent a cookie or consent wall in place of the page. Try --provider wayback, "
    f"or answer it yourself, {_OWN_COPY}",
    name=_any_of(r"""
        before you (?:continue|go).{0,30}
        | (?:error:? )?cookies? (?:are |is )?(?:turned off|off|disabled|required
        | not (?:enabled|supported)|absent|consent|wall|error|check)
        | .{0,30}cookies (?:turned off|are disabled) | (?:please )?(?:enable|accept) cookies
        | consent required | privacy gate | (?:we )?(?:value|respect|care about) your privacy
        | your privacy(?: choices| matters| is important to us)?
        | (?:bevor|ehe) (?:sie|du) .{0,30}(?:fortf|weiterge)\w+
        | cookie-?(?:zustimmung|einwilligung) | cookies (?:sind )?deaktiviert
        | ihre privatsphäre.{0,20} | wir (?:schätzen|respektieren) ihre privatsphäre
        | avant (?:de continuer|d.accéder).{0,30} | cookies désactivés
        | nous respectons votre vie privée | antes de (?:continuar|ir a).{0,30}
        | cookies des(?:activadas|ativados) | valoramos [st]u privacidad
        | prima di continuare.{0,30} | voordat je (?:verdergaat|doorgaat).{0,30} | cookiemuur
        | zanim przejdziesz.{0,30} | прежде чем (?:перейти|продолжить).{0,30} | 在继续.{0,20}之前
    """),
    demand=_any_of(r"""
        (?:accept|enable|allow|consent to|agree to|turn on)\b.{0,30}cookies.{0,40} to (?:continue
            | proceed|view|access|read|use)
        | to (?:continue|proceed|view|access|read)\b.{0,60}(?:accept|enable|allow|consent
            | agree)\b.{0,30}cookies
        | cookies (?:are|must be|need to be|have been) (?:currently )?(?:turned off|off|disabled
            | blocked|enabled (?:to|in|for)|required to) | (?:requires?|needs?) cookies
        | (?:does not|doesn.t|not set to) (?:accept|support|allow) cookies
        | please (?:enable|turn on) cookies | cookies (?:sind deaktiviert|(?:müssen )?aktivier)
        | aktivieren sie cookies | mit werbung (?:weiter)?lesen | weiter mit werbung
        | um (?:fortzufahren|weiterzulesen).{0,60}(?:cookies|zustimm)
        | (?:activer|activez|accepter|acceptez) les cookies pour
        | pour (?:continuer|accéder).{0,60}cookies
        | (?:activ|habilit|acept|aceit)\w+ (?:las|os) cookies para
        | para (?:continuar|seguir).{0,60}cookies | (?:abilita|accetta)\w* i cookie per
        | per continuare.{0,60}cookie | accepteer.{0,20}cookies om | włącz obsługę.{0,10}cookie
        | включите.{0,20}(?:cookie|куки) | [启啟开]用? ?cookie | cookie ?を有効
        | 쿠키를 (?:허용|활성화)
    """),
    topic=_any_of(r"""
        cookie | consent | accept | reject | \bagree | decline | tracking | advertis | \bads\b
        | partners | personali[sz] | (?:your|personal|and) data | your (?:device|choice|experience)
        | settings | preferences | options | our services | audience | outages | subscri
        | legitimate interest | vendors | zustimm | einwillig | akzeptier | ablehnen | werbung
        | daten | einstellungen | widerruf | \babo | données | publicit | partenaires | refuser
        | acept | aceit | rechazar | datos | dados | anuncios | socios | accett | rifiuta | \bdati\b
        | pubblicit | akkoord | toestemming | advertent | gegevens | zgod | akcept | reklam | куки
        | соглас | принять | данны | 同意 | 接受 | 隐私 | クッキー | 쿠키 | 동의
    """),
    prompt=_any_of(r"""
        (?:i |yes, i )?(?:accept|agree|allow|reject|consent)(?: all)?(?: cookies| (?:and|&) \w+)?
        | (?:alle )?(?:akzeptieren|zustimmen|ablehnen|einverstanden)(?: und \w+)?
        | (?:tout |j.)?accepter?(?: et \w+)? | (?:acep|acei)t(?:ar|o)(?: tod[oa]s?| tudo| [ye] \w+)?
        | accett[ao](?: tutt[oi]| e \w+)? | (?:alles )?accepteren | akkoord
        | akceptuj\w*(?: wszystk\w+)? | принять(?: все)? | (?:全部)?(?:接受|同意)(?:する)?
    """),
)

DOWNLOAD = Wall(
    'The site sent a "preparing your download" page in place of the file. Try again soon, '
    "or download it in your browser.",
    name=_any_of(r"""
        (?:preparing|generating|processing|starting) (?:to |your |the )?(?:download|file|pdf|export
            | document)
        | (?:your )?download (?:is (?:starting|being prepared)|will (?:start|begin).{0,20})
        | (?:ihr )?download wird vorbereitet | préparation d[eu] (?:votre )?téléchargement
        | preparando (?:[lst][au] |o |seu )?(?:descarga|download) | preparazione del download
        | подготовка к (?:загрузке|скачиванию) | 正在准备下载 | ダウンロード[をの]準備中?
    """),
    demand=_any_of(r"""
        (?:preparing|we prepare|generating|we generate) (?:to download|your (?:download|file|pdf
            | export|document))
        | your (?:download|file|pdf|export|document) is being (?:prepared|generated)
        | download (?:will|should) (?:automatically )?(?:begin|start) (?:shortly|automatically|soon
            | in )
        | download (?:wird vorbereitet|(?:startet|beginnt) (?:in kürze|gleich|automatisch))
        | téléchargement (?:va (?:commencer|démarrer)|commencera|est en (?:cours de )?préparation)
        | préparons votre téléchargement | descarga (?:comenzará|empezará|se iniciará)
        | preparando (?:[lst][au] |o |seu )(?:descarga|download)
        | download (?:começará|inizierà|start zo) | pobieranie rozpocznie
        | (?:загрузка|скачивание) начн[её]тся | 正在准备下载 | 下载即将开始
        | ダウンロード(?:を準備|が(?:まもなく)?(?:始まり|開始)) | 다운로드가 곧
    """),
    topic=_any_of(r"""
        download | \bfile\b | \bpdf\b | prepar | \bwait | second | moment | automati | refresh
        | this (?:page|window) | warten | télécharg | patient | descarg | esper | aguarde | attend
        | загрузк | скачив | 下载 | ダウンロード
    """),
)

PROOF_OF_WORK = Wall(
    "The site sent a proof-of-work challenge in place of the page. Try --provider wayback, "
    f"or {_OWN_COPY}",
    name=_any_of(r"""
        (?:proof.of.work|pow) (?:challenge|check|required)
        | (?:verifying|checking) (?:your )?(?:browser|connection|request)
        | browser (?:check|verification) | (?:browser|verbindung) wird (?:über|ge)prüft
        | vérification (?:de votre|du) navigateur
        | (?:verificando|comprobando) (?:[st]u|el|seu) navegador | проверка (?:вашего )?браузера
        | 正在(?:验证|检查)(?:您的)?浏览器
    """),
    demand=_any_of(r"""
        (?:solving|computing|calculating|performing|running
            | completing) (?:an? |the )?(?:\w+ )?proof.of.work
        | your browser (?:is|will|must|needs to) (?:solv|comput|calculat|perform
            | complet)\w+ (?:an? |the )
        | (?:while we|we are) (?:verify|check)\w* your (?:browser|connection)
        | ihr browser (?:löst|wird (?:über|ge)prüft) | votre navigateur (?:résout|calcule)
    """),
    topic=_any_of(r"""
        proof.of.work | challenge | puzzle | \bbots?\b | scrap | verif | check | calculat
        | difficulty | second | moment | protect | redirect | automat | prüf | vérifi | проверк
        | 验证
    """),
)

FORWARDING = Wall(
    "The page only forwards the browser to another, in a way that was not followed. "
    "Open it in your browser, and fetch the address where it ends.",
    name=_any_of(r"""
        (?:page )?redirect(?:ing|ion)(?: to .{1,80})? | you are being redirected | weiterleitung
        | redirection en cours | redirigiendo | redirecionando | reindirizzamento | przekierowanie
        | перенаправление | 正在跳转 | 页面跳转中? | リダイレクト中
    """),
    demand=_any_of(r"""
        you (?:are being|will (?:now )?be|should be) (?:automatically )?(?:redirected|forwarded)
        | if you are not (?:automatically )?redirected | ^redirecting\b
        | sie werden .{0,20}weitergeleitet | vous allez être redirigé | serás? redirigid
        | será redirecionad | будете перенаправлены | 正在跳转
    """),
    topic=_any_of(r"""
        redir | forward | \bmoved\b | nothing happens | second | automati | \blink\b | weiterge
        | перенаправ | 跳转
    """),
    status="empty",
)

NOT_FOUND = Wall(
    "The site says that the page was not found, though it sent no error status. "
    "Check the address, or try --provider wayback.",
    name=_any_of(r"""
        (?:(?:oops|sorry)\W+)?(?:(?:error |fehler |erreur )?404(?: error)?\W*)?(?:(?:(?:page|file
            | article|document|content) )?not found(?:\W+(?:error )?404\)?)?
            | seite (?:wurde )?nicht gefunden | page (?:non trouvée|introuvable)
            | p[aá]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)
            | nie znaleziono strony | страница не найдена | 页面(?:不存在|未找到)
            | ページが見つかりません | 페이지를 찾을 수 없습니다)
        | (?:error |fehler |erreur )?404(?: error)?
    """),
    demand=_any_of(r"""
        \b(?:this|that|the requested) (?:page|url|article|document)(?: /\S*)? (?:was not found
            | (?:could|can)(?: ?not|.t|n.t) be found | does(?: not|n.t) exist | no longer exists)
        | page (?:that )?you.{0,20}(?:looking for|requested).{0,30}(?:not|n.t|no longer|removed)
        | (?:could|can)(?: ?not|.t|n.t) (?:seem to )?find (?:th(?:e|is|at) page|what you)
        | seite (?:\w+ ){0,3}nicht gefunden | seite existiert nicht
        | page .{0,30}n.existe (?:pas|plus) | página .{0,30}n[oã]o? existe
    """),
    topic=_any_of(r"""
        \b404\b | sorry | oops | \b(?:re)?moved\b | deleted | address | \burl\b | \blinks?\b | typed
        | search | home ?page | go back | leider | adresse | startseite | suche | désolé | accueil
        | recherch | sentimos | inicio | busca
    """),
    status="empty",
    explains=True,
)

WALLS = (DOWNLOAD, PROOF_OF_WORK, SIGN_IN, CONSENT, FORWARDING, NOT_FOUND)
