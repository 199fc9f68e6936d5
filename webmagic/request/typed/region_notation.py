"""The one notation for regions: a language, and perhaps a country."""

from __future__ import annotations

import re

from webmagic.errors import Code, WebError
from webmagic.model import Region

# ISO 639-1 and ISO 3166-1 alpha-2 (with XK, in common use for Kosovo).
_LANGUAGES = """
aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv
dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie
ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv
mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm
rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts
tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
_COUNTRIES = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT
BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH
ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT
HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS
LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI
NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG
SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG
UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT ZA ZM ZW
"""
# Codes that name both a country and its own language, so that either reading is what was meant.
_OWN_LANGUAGE = """
az bg de es fi fj fo fr hr hu id is it lt lv mg mh mk mn mt nl no pl pt ro ru rw sk so th to tr uz
"""


def parse_region(given: object) -> Region:
    match = re.fullmatch(r"([a-zA-Z]{2})(?:[-_]([a-zA-Z]{2}))?", str(given).strip())
    if match and not match[2] and _may_mean_a_country(match[1]):
        cause = f"{given!r} could be a country or a language."
        fix = "Give a language and a country, as in en-GB, pt-BR or sv-SE."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    if match:
        region = Region(match[1].lower(), match[2] and match[2].upper())
        if region.language in _LANGUAGES and (region.country or "") in _COUNTRIES:
            return region
    raise WebError(
        Code.INVALID_INPUT,
        f"{given!r} is not a region.",
        "Give a language and a country, as in en-GB or zh-TW, or a language alone, as in fr.",
    )


def _may_mean_a_country(code: str) -> bool:
    # Read as languages, "uk" would be Ukrainian, "ca" Catalan and "br" Breton.
    return code.upper() in f"{_COUNTRIES} UK" and code not in _OWN_LANGUAGE
