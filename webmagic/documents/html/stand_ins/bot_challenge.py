"""Recognise a bot challenge, which stands in for the page that was asked for.

An article about captchas uses the same words, so only a page with little text can be one.
"""

from __future__ import annotations

import re

from webmagic.text.markdown import LINK_TARGET

SHORT = 1_500  # characters of text; a challenge says less than this
_VERY_SHORT = 400

_TITLE = re.compile(
    r"""(?:just\ a\ moment | one\ moment,?\ please | attention\ required!?\ \|\ cloudflare
      | un\ instant | un\ momento | um\ momento | nur\ einen\ moment | even\ geduld | 请稍候
      | しばらくお待ちください | один\ момент | checking\ your\ browser.* | ddos-guard
      | pardon\ our\ interruption | (?:are\ you\ a\ )?robot(?:\ or\ human|\ check)?\?
      | robot\ check | (?:human|bot)\ verification | client\ challenge
      | vercel\ security\ checkpoint | making\ sure\ you.re\ not\ a\ bot
      | sucuri\ website\ firewall.*
      | access\ to\ this\ page\ has\ been\ denied | radware\ (?:bot\ manager\ )?captcha.*
      | 百度安全验证 | 人机验证 )[.…! ]*""",
    re.IGNORECASE | re.VERBOSE,
)
_PLEA = re.compile(
    r"""(?:verify|verifying|confirm|prove|making\ sure|make\ sure)\ (?:that\ )?
        you(?:\ are|.re)\ (?:a\ |not\ a\ )?(?:human|robot|bot)\b
      | checking\ (?:your\ browser\ before|if\ the\ site\ connection\ is\ secure)
      | needs\ to\ review\ the\ security\ of\ your\ connection
      | enable\ javascript\ and\ cookies\ to\ continue | enable\ js\ and\ disable\ any\ ad\ blocker
      | (?:complete|solve)\ the\ (?:following\ )?(?:security\ check|challenge|captcha)\ (?:to|below)
      | unusual\ (?:traffic|activity)\ from\ your\ (?:computer|network)
      | request\ has\ been\ flagged | (?:schedule|solve|complete)\ (?:a|the|this)\ captcha
      | (?:sorry,\ you\ have|you.ve)\ been\ blocked | incapsula\ incident\ id
      | made\ us\ think\ you\ (?:were|are)\ a\ bot
      | security\ service\ to\ protect\ (?:itself|against)
      | press\ (?:&|and)\ hold\ to\ confirm | the\ requested\ url\ was\ rejected\.\ please\ consult
      | you\ don.t\ have\ permission\ to\ access\ .{0,300}reference\ \\?\#\d""",
    re.IGNORECASE | re.VERBOSE,
)
# Parts of the challenge itself. Vendors' passive scripts also sit on ordinary pages.
_MACHINERY = [
    re.compile(pattern)  # apart, since a pattern that opens with plain text is found much faster
    for pattern in (
        "_cf_chl_opt",
        "cf-browser-verification",
        """id=["']?(?:challenge-form|px-captcha|anubis_challenge)""",
        r"captcha-delivery\.com",
        r"_Incapsula_Resource\?[CS]WUDNSAI",
        "awsWafCookieDomainList",
        r"/\.well-known/sgcaptcha",
        "sec-if-cpt-container",
    )
]
_CAPTCHA = re.compile(r"captcha|cf-turnstile", re.IGNORECASE)
_CAPTCHA_TITLE = re.compile(
    r"captcha|security check|verification|access denied|安全验证|验证码", re.IGNORECASE
)


def is_challenge(title: str | None, text: str) -> bool:
    """Whether a title and text, plain or Markdown, are those of a bot challenge."""
    if len(text) > 4 * SHORT:
        return False
    text = " ".join(LINK_TARGET.sub("]", text).split())
    if len(text) > SHORT:
        return False
    named = _TITLE.fullmatch((title or "").strip()) is not None
    pleas = len(_PLEA.findall(text))
    return named + pleas >= (1 if len(text) <= _VERY_SHORT else 2)


def is_challenge_page(title: str, text: str, html: str) -> bool:
    if len(text) > SHORT:
        return False
    if is_challenge(title, text) or any(part.search(html) for part in _MACHINERY):
        return True
    return len(text) <= _VERY_SHORT and bool(_CAPTCHA_TITLE.search(title) and _CAPTCHA.search(html))
