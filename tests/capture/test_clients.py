"""Each client records in a real kernel, and replays with no server, an empty home and no keys."""

import gzip
import io
import json
import re
import textwrap

import pandas as pd

from tests.support import network
from tests.support.archives import contents
from tests.support.kernel import Kernel
from tests.support.standin import Answer, Raw, StandIn, redirect

ALLOWED = "127.0.0.1,eutils.ncbi.nlm.nih.gov,api.openalex.org"
KEY = "sk-canary-7Hq2Zp9Lx4Tb8Rw1"
CSV = b"year,cost\n2025,9400\n2026,8800\n"
COSTS = [[2025, 9400], [2026, 8800]]
BIG = bytes(range(256)) * 12_000  # too large to be read ahead
HIT = {"id": "1", "url": "https://example.org/coral", "title": "Coral"}
SPARQL = {"head": {"vars": ["n"]}, "results": {"bindings": [{"n": {"value": "42"}}]}}

SETUP = """
import urllib.request, requests, httpx
early_opener, early_session = urllib.request.build_opener(), requests.Session()
early_client = httpx.Client()
"""

# Each cell sets `got`, which must come out as given. Most libraries are first imported here.
CELLS = {
    "read_csv": ("import pandas as pd; got = pd.read_csv(f'{U}/costs.csv').values.tolist()", COSTS),
    "read_json": (
        "import pandas as pd; got = pd.read_json(f'{U}/costs.json').values.tolist()",
        COSTS,
    ),
    "read_html": (
        "import pandas as pd; got = pd.read_html(f'{U}/costs.html')[0].values.tolist()",
        COSTS,
    ),
    "read_parquet": (
        "import pandas as pd; got = pd.read_parquet(f'{U}/costs.parquet').values.tolist()",
        COSTS,
    ),
    "csv.gz": ("import pandas as pd; got = pd.read_csv(f'{U}/old.csv.gz').values.tolist()", COSTS),
    "urllib": (
        """
        with urllib.request.urlopen(f'{U}/moved?by=urllib') as r:
            got = [type(r).__name__, r.status, r.url.removeprefix(U), r.readline().decode()]
        """,
        ["HTTPResponse", 200, "/costs.csv", "year,cost\n"],
    ),
    "urllib's errors": (
        """
        try:
            urllib.request.urlopen(f'{U}/absent')
        except urllib.error.HTTPError as error:
            got = error.code
        """,
        404,
    ),
    "requests": (
        """
        r = requests.get(f'{U}/moved', params={'by': 'requests'})
        got = [r.text, [hop.status_code for hop in r.history], r.headers['Content-Type']]
        """,
        [CSV.decode(), [302], "text/csv"],
    ),
    "requests, streamed": (
        """
        with requests.get(f'{U}/big', stream=True) as r:
            got = sum(map(sum, r.iter_content(10_000)))
        """,
        sum(BIG),
    ),
    "urllib3, with gzip": (
        """
        import urllib3
        got = urllib3.request('GET', f'{U}/packed', headers={'Accept-Encoding': 'gzip'}).json()
        """,
        {"price": 1.10},
    ),
    **{
        f"{library}": (
            f"""
            import {library}
            got = {library}.get(f'{{U}}/moved?by={library}', follow_redirects=True).text
            """,
            CSV.decode(),
        )
        for library in ("httpx", "httpx2")
    },
    **{
        f"{library}, async": (
            f"""
            import {library}
            async with {library}.AsyncClient() as client:
                got = [(await client.post(f'{{U}}/echo', json={{'by': '{library}'}})).json()]
                got.append(sum((await client.get(f'{{U}}/big?by={library}')).content))
            """,
            [{"by": library}, sum(BIG)],
        )
        for library in ("httpx", "httpx2")
    },
    "aiohttp": (
        """
        import aiohttp
        async with aiohttp.ClientSession() as session:
            async with session.get(f'{U}/moved?by=aiohttp') as r:
                got = [await r.text(), [hop.status for hop in r.history], r.url.path]
            async with session.get(f'{U}/packed?by=aiohttp') as r:
                got.append(await r.json())
            async with session.post(f'{U}/echo', json={'by': 'aiohttp'}) as r:
                got.append(await r.json())
            async with session.get(f'{U}/big?by=aiohttp') as r:
                got.append(sum([sum(piece) async for piece in r.content.iter_chunked(9999)]))
        """,
        [CSV.decode(), [302], "/costs.csv", {"price": 1.10}, {"by": "aiohttp"}, sum(BIG)],
    ),
    "fsspec, with ranges": (
        """
        import fsspec
        with fsspec.open(f'{U}/ranged', block_size=1000).open() as file:
            file.seek(2_000_003)
            got = list(file.read(2))
            file.seek(7)
            got += [*file.read(2), file.size]
        """,
        [131, 132, 7, 8, len(BIG)],
    ),
    "pyalex": (
        """
        import os, pyalex
        pyalex.config.openalex_url = U
        pyalex.config.api_key = os.environ.get('OPENALEX_API_KEY')
        pyalex.config.email = pyalex.config.api_key and 'author@example.org'
        works = pyalex.Works().search('coral').get()
        got = [work['title'] for work in works]
        """,
        ["Coral"],
    ),
    "Entrez": (
        """
        import os
        from Bio import Entrez
        Entrez.api_key = os.environ.get('NCBI_API_KEY')
        Entrez.email = 'author@example.org' if Entrez.api_key else 'reader@example.org'
        got = Entrez.efetch(db='nucleotide', id='EU490707', rettype='fasta', retmode='text').read()
        """,
        ">EU490707\nATTT\n",
    ),
    "SPARQLWrapper": (
        """
        from SPARQLWrapper import JSON, POST, SPARQLWrapper
        sparql = SPARQLWrapper(f'{U}/sparql', returnFormat=JSON)
        sparql.setQuery('SELECT (COUNT(*) AS ?n) WHERE { ?s ?p ?o }')
        got = [sparql.queryAndConvert()]
        sparql.setMethod(POST)
        got.append(sparql.queryAndConvert())
        """,
        [SPARQL, SPARQL],
    ),
    "pooch": (
        """
        import hashlib, pathlib, pooch, tempfile
        path = pooch.retrieve(f'{U}/costs.csv?by=pooch', None, path=tempfile.mkdtemp(dir='.'))
        got = pathlib.Path(path).read_text()
        """,
        CSV.decode(),
    ),
    "openai, streamed": (
        """
        import openai, os
        options = {'base_url': f'{U}/v1', 'api_key': os.environ.get('OPENAI_API_KEY', 'unused')}
        ask = {'model': 'm', 'messages': [{'role': 'user', 'content': 'Hi'}], 'stream': True}
        stream = openai.OpenAI(**options).chat.completions.create(**ask)
        got = [chunk.choices[0].delta.content for chunk in stream]
        stream = await openai.AsyncOpenAI(**options).chat.completions.create(**ask)
        got += [chunk.choices[0].delta.content async for chunk in stream]
        """,
        ["Hel", "lo", "Hel", "lo"],
    ),
    "search vendors": (
        """
        import exa_py, firecrawl, os, tavily
        key = os.environ.get('OPENAI_API_KEY', 'unused')
        got = [
            tavily.TavilyClient(key, api_base_url=f'{U}/tavily').search('a')['results'][0]['url'],
            exa_py.Exa(key, base_url=f'{U}/exa').search('a').results[0].url,
            firecrawl.Firecrawl(api_key=key, api_url=U).search('a').web[0].url,
        ]
        """,
        [HIT["url"]] * 3,
    ),
    "sessions made earlier": (
        """
        got = [
            early_opener.open(f'{U}/number?n=1').read().decode(),
            early_session.get(f'{U}/number?n=2').text,
            early_client.get(f'{U}/number?n=3').text,
        ]
        """,
        ["1", "2", "3"],
    ),
    "eight threads": (
        """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            got = list(pool.map(lambda n: requests.get(f'{U}/number?n={n}').json(), range(10, 50)))
        """,
        list(range(10, 50)),
    ),
    "polling": (
        """
        got = []
        while 'done' not in got:
            got.append(requests.get(f'{U}/job').text)
        """,
        ["queued", "running", "done"],
    ),
}


def typed(body, kind, **headers):
    return Answer(body, headers={"Content-Type": kind, **headers})


def ranged(request):
    if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", ""))):
        body = b"" if request.method == "HEAD" else BIG
        return Answer(body, headers={"Accept-Ranges": "bytes", "Content-Length": len(BIG)})
    first, last = int(wanted[1]), min(int(wanted[2]), len(BIG) - 1)
    return Answer(BIG[first : last + 1], 206, {"Content-Range": f"bytes {first}-{last}/{len(BIG)}"})


def completion(connection):
    connection.sendall(
        b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n"
        b"Connection: close\r\nSet-Cookie: __cf_bm=canary-cookie-1c9e77; Path=/\r\n\r\n"
    )
    chunks = [{"choices": [{"index": 0, "delta": {"content": text}}]} for text in ("Hel", "lo")]
    for data in [*map(json.dumps, chunks), "[DONE]"]:
        event = f"data: {data}\n\n".encode()
        connection.sendall(b"%x\r\n%b\r\n" % (len(event), event))
    connection.sendall(b"0\r\n\r\n")


def serve(site):
    frame = pd.read_csv(io.BytesIO(CSV))
    as_gzip = {"Content-Encoding": "gzip"}
    site.on("/costs.csv", typed(CSV, "text/csv"))
    site.on("/costs.json", frame.to_dict("records"))
    site.on("/costs.html", frame.to_html(index=False))
    site.on("/costs.parquet", frame.to_parquet())
    site.on("/old.csv.gz", typed(gzip.compress(CSV), "text/csv", **as_gzip))
    site.on("/packed", typed(gzip.compress(b'{"price": 1.10}'), "application/json", **as_gzip))
    site.on("/moved", redirect("/costs.csv"))
    site.on("/big", BIG)
    site.on("/ranged", ranged)
    site.on("/echo", lambda request: request.json)
    site.on("/number", lambda request: request.params["n"].encode())
    site.on("/job", "queued", "running", "done")
    site.on(
        "/works", {"meta": {"count": 1, "page": 1, "per_page": 25}, "results": [{"title": "Coral"}]}
    )
    site.on("/sparql", typed(json.dumps(SPARQL).encode(), "application/sparql-results+json"))
    site.on("/tavily", {"results": [HIT]})
    site.on("/exa", {"results": [HIT]})
    site.on("/v2/search", {"success": True, "data": {"web": [HIT]}})
    site.on("/v1/chat/completions", Raw(completion))


def check_cells(kernel, site, names, source, flags=""):
    """Run them on the site's own archive, and check what each got and its status line."""
    kernel.run(f"U = {site.url!r}" + SETUP)
    kernel.run(f"%web_archive evidence/{site.port} --capture --allow {ALLOWED} {flags}")
    for name in names:
        code, expected = CELLS[name]
        cell = kernel.run(textwrap.dedent(code))
        assert kernel.value("got") == expected, (site.url, name)
        (line,) = [bundle["text/plain"] for bundle in cell.displays]
        assert re.fullmatch(rf".* captured · {source} · archived in {site.port}.*", line), name
    kernel.run("%web_archive --close")


def test_every_client_records_and_replays(authority, authority_file, tmp_path, monkeypatch):
    keys = ("OPENAI_API_KEY", "OPENALEX_API_KEY", "NCBI_API_KEY")
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, authority_file)
    for name in keys:
        monkeypatch.setenv(name, KEY)
    tls = network.serving_as(authority, *ALLOWED.split(","))
    with (
        StandIn() as plain,
        StandIn(tls=tls) as secure,
        StandIn(tls=tls) as named,  # for the clients whose hosts cannot be set
        StandIn() as proxy,
    ):
        for site in (plain, secure, named):
            serve(site)
        named.on("/entrez", typed(b">EU490707\nATTT\n", "text/plain"))
        proxy.on("", network.tunnel_to(named))
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        with Kernel() as kernel:
            for site in (plain, secure):
                check_cells(kernel, site, CELLS, ".*live.*")
                assert any(KEY in one.headers.get("authorization", "") for one in site.requests)
    recorded = contents(tmp_path / "evidence")
    assert not [name for name, content in recorded.items() if b"canary" in content]

    for name in keys:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WEBMAGIC_HOME", str(tmp_path / "reader"))
    # Out of order, and the polling cell twice. Online too, the servers are not missed.
    with Kernel() as kernel:
        for site, flags in ((plain, "--offline"), (secure, "")):
            check_cells(kernel, site, ["polling", *reversed(CELLS)], "replayed", flags)
    assert contents(tmp_path / "evidence") == recorded
