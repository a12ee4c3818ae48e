"""A second page for `tab`: a form starts a job, a spinner turns, and its long report is read."""

JOB_MS = 20_000
PAGE = """<style>
body{font:15px sans-serif;margin:0;background:#14181f;color:#dde}
form{display:flex;gap:16px;align-items:center;padding:24px;background:#222a36}
input,button{font:inherit;padding:8px} td{padding:5px 24px;border-bottom:1px solid #334}
@keyframes pulse{50%{opacity:.2}} #wait b{animation:pulse 1.2s infinite;font-size:40px}
</style>
<form><label>Branch <input></label><label>API key <input type=password></label>
<button type=button onclick=start()>Deploy</button>
<span id=wait hidden><b>●</b><b style=animation-delay:.2s>●</b><b style=animation-delay:.4s>●</b>
</span></form><table id=report></table>
<script>function start() {
    wait.hidden = false;
    setTimeout(() => {
        wait.hidden = true;
        const row = n => `<tr><td>${n}<td>worker-${n * 37 % 101}<td>${n * 7919} bytes<td>ok`;
        report.innerHTML = Array.from({length: 200}, (_, n) => row(n)).join("");
    }, +location.hash.slice(1));
}</script>"""


def job_steps(url, pace):
    """(label, function of a sync page) pairs, like those of the checkout."""

    def fill_in(page):
        for label, value in {"Branch": "release/autumn", "API key": "maple-quarry-4417"}.items():
            page.get_by_label(label).press_sequentially(value, delay=110 * pace)

    def deploy(page):
        page.get_by_role("button").click()
        page.locator("td").first.wait_for(timeout=0)

    def read(page):
        for _ in range(60):
            page.mouse.wheel(0, 40)
            page.wait_for_timeout(30 * pace)

    return [
        ("Open the form", lambda page: page.goto(f"{url}#{JOB_MS * pace}")),
        ("Fill it in", fill_in),
        ("Deploy", deploy),
        ("Read the report", read),
    ]
