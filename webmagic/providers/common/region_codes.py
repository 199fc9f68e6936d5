"""Translate a region into each service's own codes. None means that it has no such region."""

from __future__ import annotations

from webmagic.model import Region

# fmt: off
TAVILY_COUNTRIES = {
    "AD": "andorra", "AE": "united arab emirates", "AF": "afghanistan", "AL": "albania",
    "AM": "armenia", "AO": "angola", "AR": "argentina", "AT": "austria", "AU": "australia",
    "AZ": "azerbaijan", "BA": "bosnia and herzegovina", "BB": "barbados", "BD": "bangladesh",
    "BE": "belgium", "BF": "burkina faso", "BG": "bulgaria", "BH": "bahrain", "BI": "burundi",
    "BJ": "benin", "BN": "brunei", "BO": "bolivia", "BR": "brazil", "BS": "bahamas", "BT": "bhutan",
    "BW": "botswana", "BY": "belarus", "BZ": "belize", "CA": "canada",
    "CF": "central african republic", "CG": "congo", "CH": "switzerland", "CL": "chile",
    "CM": "cameroon", "CN": "china", "CO": "colombia", "CR": "costa rica", "CU": "cuba",
    "CV": "cape verde", "CY": "cyprus", "CZ": "czech republic", "DE": "germany", "DJ": "djibouti",
    "DK": "denmark", "DO": "dominican republic", "DZ": "algeria", "EC": "ecuador", "EE": "estonia",
    "EG": "egypt", "ER": "eritrea", "ES": "spain", "ET": "ethiopia", "FI": "finland", "FJ": "fiji",
    "FR": "france", "GA": "gabon", "GB": "united kingdom", "GE": "georgia", "GH": "ghana",
    "GM": "gambia", "GN": "guinea", "GQ": "equatorial guinea", "GR": "greece", "GT": "guatemala",
    "HN": "honduras", "HR": "croatia", "HT": "haiti", "HU": "hungary", "ID": "indonesia",
    "IE": "ireland", "IL": "israel", "IN": "india", "IQ": "iraq", "IR": "iran", "IS": "iceland",
    "IT": "italy", "JM": "jamaica", "JO": "jordan", "JP": "japan", "KE": "kenya",
    "KG": "kyrgyzstan", "KH": "cambodia", "KM": "comoros", "KP": "north korea", "KR": "south korea",
    "KW": "kuwait", "KZ": "kazakhstan", "LB": "lebanon", "LI": "liechtenstein", "LK": "sri lanka",
    "LR": "liberia", "LS": "lesotho", "LT": "lithuania", "LU": "luxembourg", "LV": "latvia",
    "LY": "libya", "MA": "morocco", "MC": "monaco", "MD": "moldova", "ME": "montenegro",
    "MG": "madagascar", "MK": "north macedonia", "ML": "mali", "MM": "myanmar", "MN": "mongolia",
    "MR": "mauritania", "MT": "malta", "MU": "mauritius", "MV": "maldives", "MW": "malawi",
    "MX": "mexico", "MY": "malaysia", "MZ": "mozambique", "NA": "namibia", "NE": "niger",
    "NG": "nigeria", "NI": "nicaragua", "NL": "netherlands", "NO": "norway", "NP": "nepal",
    "NZ": "new zealand", "OM": "oman", "PA": "panama", "PE": "peru", "PG": "papua new guinea",
    "PH": "philippines", "PK": "pakistan", "PL": "poland", "PT": "portugal", "PY": "paraguay",
    "QA": "qatar", "RO": "romania", "RS": "serbia", "RU": "russia", "RW": "rwanda",
    "SA": "saudi arabia", "SD": "sudan", "SE": "sweden", "SG": "singapore", "SI": "slovenia",
    "SK": "slovakia", "SN": "senegal", "SO": "somalia", "SS": "south sudan", "SV": "el salvador",
    "SY": "syria", "TD": "chad", "TG": "togo", "TH": "thailand", "TJ": "tajikistan",
    "TM": "turkmenistan", "TN": "tunisia", "TR": "turkey", "TT": "trinidad and tobago",
    "TW": "taiwan", "TZ": "tanzania", "UA": "ukraine", "UG": "uganda", "US": "united states",
    "UY": "uruguay", "UZ": "uzbekistan", "VE": "venezuela", "VN": "vietnam", "YE": "yemen",
    "ZA": "south africa", "ZM": "zambia", "ZW": "zimbabwe",
}
BRAVE_COUNTRIES = {
    "AR", "AT", "AU", "BE", "BR", "CA", "CH", "CL", "CN", "DE", "DK", "ES", "FI", "FR", "GB", "HK",
    "ID", "IN", "IT", "JP", "KR", "MX", "MY", "NL", "NO", "NZ", "PH", "PL", "PT", "RU", "SA", "SE",
    "TR", "TW", "US", "ZA",
}
_BRAVE_LANGUAGES = {
    "ar", "bg", "bn", "ca", "cs", "da", "de", "en", "es", "et", "eu", "fi", "fr", "gl", "gu", "he",
    "hi", "hr", "hu", "is", "it", "jp", "kn", "ko", "lt", "lv", "ml", "mr", "ms", "nb", "nl", "pa",
    "pl", "pt-br", "pt-pt", "ro", "ru", "sk", "sl", "sr", "sv", "ta", "te", "th", "tr", "uk", "vi",
    "zh-hans", "zh-hant",
}
_DUCKDUCKGO = {
    "ar-SA": "xa-ar", "bg-BG": "bg-bg", "ca-ES": "es-ca", "cs-CZ": "cz-cs", "da-DK": "dk-da",
    "de-AT": "at-de", "de-CH": "ch-de", "de-DE": "de-de", "el-GR": "gr-el", "en-AU": "au-en",
    "en-CA": "ca-en", "en-GB": "uk-en", "en-ID": "id-en", "en-IE": "ie-en", "en-IL": "il-en",
    "en-IN": "in-en", "en-MY": "my-en", "en-NZ": "nz-en", "en-PH": "ph-en", "en-PK": "pk-en",
    "en-SG": "sg-en", "en-TH": "th-en", "en-US": "us-en", "en-VN": "vn-en", "en-ZA": "za-en",
    "es-AR": "ar-es", "es-CL": "cl-es", "es-CO": "co-es", "es-ES": "es-es", "es-MX": "mx-es",
    "es-PE": "pe-es", "es-US": "us-es", "et-EE": "ee-et", "fi-FI": "fi-fi", "fr-BE": "be-fr",
    "fr-CA": "ca-fr", "fr-CH": "ch-fr", "fr-FR": "fr-fr", "hr-HR": "hr-hr", "hu-HU": "hu-hu",
    "is-IS": "is-is", "it-IT": "it-it", "ja-JP": "jp-jp", "ko-KR": "kr-kr", "lt-LT": "lt-lt",
    "lv-LV": "lv-lv", "nb-NO": "no-no", "nl-BE": "be-nl", "nl-NL": "nl-nl", "no-NO": "no-no",
    "pl-PL": "pl-pl", "pt-BR": "br-pt", "pt-PT": "pt-pt", "ro-RO": "ro-ro", "ru-RU": "ru-ru",
    "sk-SK": "sk-sk", "sl-SI": "sl-sl", "sv-SE": "se-sv", "tr-TR": "tr-tr", "uk-UA": "ua-uk",
    "zh-CN": "cn-zh", "zh-HK": "hk-tzh", "zh-TW": "tw-tzh",
}
# fmt: on


def with_script(region: Region) -> str:
    """Return the language, telling simplified Chinese from traditional."""
    if region.language != "zh":
        return region.language
    return "zh-hant" if region.country in ("TW", "HK", "MO") else "zh-hans"


def brave_language(region: Region) -> str | None:
    portuguese = "pt-br" if region.country == "BR" else "pt-pt"
    code = {"ja": "jp", "no": "nb", "pt": portuguese}.get(region.language, with_script(region))
    return code if code in _BRAVE_LANGUAGES else None


def duckduckgo_region(region: Region) -> str | None:
    """Every code names a country, so a bare language will do only if one country has it."""
    if region.country:
        return _DUCKDUCKGO.get(str(region))
    codes = [code for name, code in _DUCKDUCKGO.items() if name.startswith(f"{region}-")]
    return codes[0] if len(codes) == 1 else None


def country_only(name: str, region: Region | None) -> list[str]:
    """Return the notice of a service that takes a country and no language."""
    return [f"{name} used the country of {region}; it has no language option."] if region else []
