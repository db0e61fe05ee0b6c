# SPDX-License-Identifier: MIT
"""The page, stepped in headless Chromium, and the waveforms."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from helpers import DEPTH_TRACES, EXAMPLES, ROOT, TRACES, marked_line, product, random_operands
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import WebDriverWait

from npurun.view import origins, recording

# A = 1..16 and B = -8..7, with LDTILE in cycle 27 and TMUL in cycle 47.
BASIC = ROOT / "traces/clean/basic-4x4x4.trace"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path):
        self.browser.get(path.as_uri())
        WebDriverWait(self.browser, 120).until(lambda _: self.script("document.body.dataset.ready"))

    def script(self, expression):
        return self.browser.execute_script("return " + expression)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.script(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")

    def press(self, *keys):
        self.find("body").send_keys(*keys)

    def go(self, cycle):
        self.find("#cycle").send_keys(Keys.CONTROL, "a", Keys.NULL, str(cycle), Keys.TAB)

    @property
    def cycle(self):
        return int(self.find("#cycle").get_attribute("value"))

    def row(self, buffer, number):
        return self.texts(f".{buffer} .row:nth-child({number + 1}) span")[1:]

    def cell(self, k, j):
        return self.texts(f'[data-cell="{4 * k + j}"] g text')


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("there is no chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "window-size=1400,900",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chrome:
        yield chrome


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []


def test_a_product_cycle_by_cycle(npu, tmp_path, page):
    assert npu("view", BASIC, "-o", "p.html").status == 0
    page.open(tmp_path / "p.html")
    assert page.row("l0a", 0) == ["·"] * 4
    page.press(Keys.RIGHT)
    assert page.row("l0a", 0) == ["1", "2", "3", "4"]

    page.press("]", Keys.RIGHT * 3)  # LDTILE has shifted once: the last row of B is at the top
    assert (page.cycle, page.cell(0, 0)[1], page.cell(1, 0)[1]) == (30, "4", "·")
    page.press("]", Keys.RIGHT * 2)  # only the corner works: 1 * -8
    assert page.cell(0, 0) == ["1", "-8", "-8"] and len(page.texts(".working")) == 1
    page.press(Keys.RIGHT)  # -8 + 2 * -4 below it, 1 * -7 beside it, and the next row behind
    assert [page.cell(1, 0), page.cell(0, 1), page.cell(0, 0)] == [
        ["2", "-4", "-16"], ["1", "-7", "-7"], ["5", "-8", "-40"]]
    page.go(56)
    assert page.row("l0c", 0) == ["·"] * 4 and page.texts("dd.BUSY") == ["1"]
    page.find('[data-step="cycle"][data-by="1"]').click()
    assert page.row("l0c", 0) == ["0", "10", "20", "30"]

    page.press(Keys.SHIFT, Keys.LEFT)
    assert page.cycle == 54
    page.find('[data-step="command"][data-by="-1"]').click()
    assert page.cycle == 47
    page.press(Keys.END)
    assert page.row("l0c", 3) == ["-96", "-38", "20", "78"]
    assert page.texts(".totals b")[:5] == ["14", "6", "16", "1", "1"]


def test_buffers_of_other_depths(npu, tmp_path, page):
    (tmp_path / "t").write_text("""#@ 0 depths 8 16 2048
        #@ 0 matrices 1 4 1\n#@ 0 a 03\n#@ 0 b 01020304
        0 w 11c 3 1\n3 w 220 04030201 4\n6 w c 8 7\n9 w 0 1 10
        20 w 8 7 21\n23 w 10 7ff 24\n26 w 0 2 27\n40 r 82fc c 42""".replace("  ", ""))
    assert npu("view", "t", "-o", "p.html").status == 0
    page.open(tmp_path / "p.html")
    assert [len(page.texts(f".{name} .row")) for name in ("l0a", "l0b", "l0c")] == [8, 16, 2048]
    page.go(11)
    assert [text[1:].strip() for text in page.texts(".l0b .in-use .index")] == "8 9 10 11".split()
    page.go(42)
    assert page.row("l0c", 2047) == ["3", "6", "9", "12"]
    assert "reads L0C row 2047, lane 3, and gets 12" in page.texts(".doing")[0]
    assert npu("view", "t", "-o", "w.vcd").status == 0
    at = read_vcd(tmp_path / "w.vcd")
    assert [at(name, 35) for name in ("b_base", "c_base", "l0c_row")] == [8, 2047, 2047]


def test_playing_and_themes(npu, tmp_path, page):
    npu("view", BASIC, "-o", "p.html")
    page.open(tmp_path / "p.html")
    before = page.script("getComputedStyle(document.body).backgroundColor")
    page.press("t", Keys.UP * 5, Keys.SPACE)
    WebDriverWait(page.browser, 120).until(lambda _: page.cycle > 128)
    assert page.script("getComputedStyle(document.body).backgroundColor") != before
    page.find("#scrub").click()
    assert 55 < page.cycle < 75


def test_a_click_on_a_finding_jumps_to_it(npu, tmp_path, page):
    source = EXAMPLES / "first_mistake.c"
    result = npu("exec", source, "--view", "p.html")
    page.open(tmp_path / "p.html")
    timeline = page.find("#timeline")
    start, width = page.cycle, timeline.size["width"]
    left = 6 * page.script("currentColours().rem")
    share = (result.report["findings"][0]["cycle"] - start) / page.script('+control("scrub").max')
    x = left + share * (width - left - 6) - width / 2 - 5
    ActionChains(page.browser).move_to_element_with_offset(
        timeline, int(x), 10 - timeline.size["height"] // 2).click().perform()
    assert result.status == 121 and page.cycle == result.report["findings"][0]["cycle"]
    assert f":{marked_line(source, 'the mistake')}: error: ldtile-dur" in page.find(".finding").text


def test_runs_side_by_side_with_their_matrices(npu, multiply, tmp_path, page):
    for kernel in ("v1", "v2"):
        multiply((8, 8, 8), "--kernel", kernel, "--trace", f"{kernel}.trace")
    npu("view", "v1.trace", "v2.trace", "-o", "p.html")
    page.open(tmp_path / "p.html")
    page.press(Keys.END)
    assert page.texts("h1") == ["v1.trace", "v2.trace"]
    assert page.texts(".totals span:nth-child(4) b") == ["8", "4"]
    assert all("64 of 64 results" in text for text in page.texts(".matrices p"))

    npu("view", "v2.trace", "-o", "p.html")
    page.open(tmp_path / "p.html")
    page.press("]" * 6, Keys.RIGHT)  # the lower block, in the second step
    blocks = json.loads(page.find(".matrices").get_attribute("data-blocks"))
    assert dict(blocks) == {"A": [[4, 4, 4, 4]], "B": [[4, 0, 4, 4]], "C": [[4, 0, 4, 4]]}


def test_names_are_text(npu, program, tmp_path, page):
    name = "</script><img src=x onerror=alert(1)>{{script}}"
    source = program(f'int main(void) {{ npu_region_begin("{name}"); npu_busy(); }}', "<b>é&.c")
    npu("exec", source, "--view", "p.html")
    page.open(tmp_path / "p.html")
    assert page.texts("h1") == [source] and name in page.texts(".doing")[0]
    assert page.texts("img") == []


@pytest.mark.parametrize("kernel", ["v1", "v2", "auto"])
@pytest.mark.parametrize("data", ["random", "ones", "identity"])
def test_every_result_is_placed_rightly_in_c(npu, tmp_path, kernel, data):
    a, b = random_operands(37, 22, 41)
    if data == "ones":
        a, b = np.ones((32, 32), int), np.ones((32, 32), int)
    elif data == "identity":
        b = np.eye(41, dtype=int)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    npu("matmul", "a.npy", "b.npy", "--kernel", kernel, "--trace", "t")
    recorded = recording.record(tmp_path / "t", "t", None, None)
    (named,) = origins.named_products(recorded)
    origins.trace_origins(recorded, [named])
    expected = product(a, b).astype(np.uint32).ravel()
    assert {index: value for _, index, value in named.results} == dict(enumerate(expected))


def test_past_the_limit_a_window_is_asked_for(npu, multiply, tmp_path):
    multiply((192, 192, 192), "--trace", "t")
    result = npu("view", "t", "-o", "p.html")
    result.refused("1,000,000", "--from", "--to")
    assert npu("view", "t", "-o", "p.html", "--from", 900000, "--to", 901000).status == 0
    npu("view", "t", "-o", "p.html", "--from", 10**9).refused("window")
    npu("view", "t", "t", "-o", "p.vcd").refused("at most 1")


def test_a_trace_that_differs_from_the_model_is_refused(npu, tmp_path):
    (tmp_path / "t").write_text(BASIC.read_text().replace("0x0000000a 72", "0x0000000b 72"))
    npu("view", "t", "-o", "p.html").refused("t:23", "differs")


def read_vcd(path):
    """A function from a signal's name and a cycle to its value."""
    head, body = path.read_text().split("$enddefinitions $end\n")
    codes = {name: code for code, name in re.findall(r"\$var wire \d+ (\S+) (\w+) \$end", head)}
    changes = {code: [] for code in codes.values()}
    for line in body.splitlines():
        if line[0] == "#":
            now = int(line[1:])
        else:
            bits, code = line[1:].split() if line[0] == "b" else (line[0], line[1:])
            changes[code].append((now, int(bits, 2)))
    return lambda name, cycle: [v for time, v in changes[codes[name]] if time <= 10 * cycle][-1]


def test_waveforms(npu, tmp_path):
    assert npu("view", BASIC, "-o", "w.vcd").status == 0
    at = read_vcd(tmp_path / "w.vcd")
    assert [at("wb_stb_i", cycle) for cycle in range(27, 34)] == [1, 1, 0, 1, 1, 1, 0]
    assert [at("wb_ack_o", cycle) for cycle in range(27, 34)] == [0, 1, 1, 0, 0, 1, 0]
    assert (at("wb_adr_i", 70), at("wb_dat_o", 72)) == (0x20000304, 10)
    assert [cycle for cycle in range(70) if at("tmul_busy", cycle)] == list(range(48, 60))
    assert (at("w_00", 33), at("sum_10", 50)) == (256 - 8, 2**32 - 16)


@pytest.mark.parametrize("trace", TRACES + DEPTH_TRACES, ids=lambda path: path.stem)
def test_the_recorded_l0c_is_what_the_rtl_answered(trace):
    recorded = recording.record(trace, "t", None, None)
    for cycle, offset, value, ack in re.findall(r"^(\d+) r (\S+) (0x\S+) (\d+)", trace.read_text(),
                                                re.M):
        if int(offset, 16) >= 0x300:
            signal = recorded.signals["l0c"][(int(offset, 16) - 0x300) // 4]
            changes = recorded.changes[recorded.changes["signal"] == signal]
            earlier = changes[changes["cycle"] <= int(ack) - 2 - recorded.start]["value"]
            assert (earlier[-1] if len(earlier) else 0) == int(value, 16), cycle
