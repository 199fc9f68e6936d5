"""The long runs of the fault scenarios, and the bounds in time that tests do not check."""

import os
import time
from unittest import mock

import webmagic
from benchmarks.timing import in_new_process, memory_mb, new_folder, shown
from tests.faults import scenarios, servers
from tests.support.home import write_config
from tests.support.kernel import Kernel
from tests.support.standin import Answer, StandIn


def fail_in_turn(home, origin, codes):
    web = webmagic.Web(home)
    web.fetch(f"{origin}/none")
    before, slowest = memory_mb("VmRSS"), 0
    for number, code in enumerate(codes):
        started = time.perf_counter()
        try:
            web.fetch(f"{origin}/bad/{number}/")
        except webmagic.WebError as error:
            assert error.code == code, error
        else:
            raise AssertionError(f"case {number} gave a row")
        slowest = max(slowest, time.perf_counter() - started)
    return slowest, memory_mb("VmHWM") - before


def bad_servers(server):
    cases = list(servers.misbehaviours().values())
    for number, (answer, _) in enumerate(cases):
        server.on(f"/bad/{number}/", answer)
    home = write_config(new_folder(), server.url, servers.SETTINGS)
    slowest, peak = in_new_process(fail_in_turn, home, server.url, [code for _, code in cases])
    late = shown(slowest - servers.DEADLINE)
    result = f"the right error each time, at most {late} past the deadline and {peak:.1f} MB"
    return f"{len(cases)} misbehaving servers", result


def interrupts(server):
    server.on("/", Answer("<p>A page.</p>", delay=0.3))
    slowest, late = 0, 0
    home = write_config(new_folder(), server.url)
    with mock.patch.dict(os.environ, WEBMAGIC_HOME=str(home)), Kernel() as kernel:
        kernel.run(f"%web_fetch {server.url}/warm")
        for turn in range(20):
            kernel.run(f"urls = ['{server.url}/{turn}/%d' % n for n in range(200)]")
            running = kernel.start("%web_fetch --from urls")
            time.sleep(0.5 + turn * 0.017)
            asked = time.monotonic()
            kernel.manager.interrupt_kernel()
            assert kernel.finish(running).error["ename"] == "Interrupted"
            returned = time.monotonic()
            time.sleep(0.5)
            slowest = max(slowest, returned - asked)
            late += sum(request.at > returned for request in server.requests)
    return "20 interrupts", f"the slowest returned in {shown(slowest)}; {late} requests came after"


def kills(server):
    seen = scenarios.kill_writers(new_folder(), server, processes=8, kills=1000)
    result = (
        f"all {seen['acknowledged']:,} acknowledged results and {seen['objects']:,} objects whole; "
        f"a re-run cleared {seen['locks left']} locks, its slowest call took "
        f"{shown(seen['slowest'])}, and `verify` found no fault"
    )
    return "8 processes, one home and archive, 1,000 `kill -9`s", result


def classroom(server):
    seen = scenarios.share_a_pace(new_folder(), server, kernels=30, interval=0.5)
    return "30 kernels on one home, at a pace of 0.5 s", (
        f"shortest gap {shown(seen['shortest gap'])}, mean {shown(seen['mean gap'])}; "
        f"{seen['requests once blocked']} of 30 requests sent to an engine that blocks"
    )


def leaks(server):
    scenarios.serve_mixed_calls(server)
    home = write_config(new_folder(), server.url)
    grown = in_new_process(scenarios.count_leaks, home, server.url, 10_000)
    return "Growth over 10,000 calls", ", ".join(f"{grown[name]:,} {name}" for name in grown)


def measure(site):
    for scenario in (bad_servers, interrupts, classroom, leaks, kills):
        with StandIn() as server:
            yield scenario(server)
