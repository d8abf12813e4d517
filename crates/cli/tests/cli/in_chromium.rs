//! The report's page in a real browser, driven over its DevTools pipe.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::report::{HOSTILE, LATE, capture};
use crate::scratch::Scratch;

/// How long the browser may be silent. It starts slowly on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);
const PHONE_WIDTH: u32 = 390;

struct Browser {
    process: Child,
    requests: ChildStdin,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    page: String,
}

impl Browser {
    fn open(scratch: &Scratch, page: &str) -> Self {
        Self::open_on(scratch, page, &[])
    }

    fn open_on_a_phone(scratch: &Scratch, page: &str) -> Self {
        let screen = json!({ "width": PHONE_WIDTH, "height": 844, "deviceScaleFactor": 2, "mobile": true });
        let touch = json!({ "enabled": true, "maxTouchPoints": 2 });
        Self::open_on(scratch, page, &[("setDeviceMetricsOverride", screen), ("setTouchEmulationEnabled", touch)])
    }

    fn open_on(scratch: &Scratch, page: &str, emulation: &[(&str, Value)]) -> Self {
        let program = std::env::var("CHROMIUM").unwrap_or("chromium".into());
        let is_root = scratch.path(page).metadata().expect("the page was written").uid() == 0;
        // The browser reads requests on descriptor 3 and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", &program])
            .args(["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run"])
            .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
            .args(["--window-size=1200,1800", &format!("--user-data-dir={}", scratch.path("profile").display())])
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("sh starts");
        let (requests, answers) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut parts = BufReader::new(answers).split(0).map_while(Result::ok);
            parts.try_for_each(|part| sender.send(serde_json::from_slice(&part).expect("it speaks JSON")))
        });
        let page = format!("file://{}", scratch.path(page).display());
        let mut browser = Self { process, requests, messages, session: None, calls: 0, events: Vec::new(), page };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        for (method, settings) in emulation {
            browser.call(&format!("Emulation.{method}"), settings.clone());
        }
        browser.navigate("Page.navigate", json!({ "url": browser.page }));
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.requests, "{request}\0").expect("Chromium is installed, and runs");
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("Chromium is installed, and answers");
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Makes a call that leads to another page, and waits for that page.
    fn navigate(&mut self, method: &str, params: Value) {
        let seen = self.events.len();
        self.call(method, params);
        while !self.events[seen..].iter().any(|event| event["method"] == "Page.frameNavigated") {
            self.events.push(self.messages.recv_timeout(PATIENCE).expect("Chromium navigates"));
        }
        self.eval("new Promise((done) => document.readyState === 'complete' ? done() : onload = () => done())");
    }

    /// The value of `expression`, once the page has drawn what it had queued.
    fn eval(&mut self, expression: &str) -> Value {
        let expression = format!("new Promise(requestAnimationFrame).then(() => ({expression}))");
        let mut answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "awaitPromise": true, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].take()
    }

    /// Scrolls to the first element that matches, and gives its left, top, width and height.
    fn area(&mut self, selector: &str) -> [f64; 4] {
        self.eval(&format!("document.querySelector('{selector}').scrollIntoView({{ block: 'center' }})"));
        let area = self.eval(&format!("document.querySelector('{selector}').getBoundingClientRect().toJSON()"));
        ["x", "y", "width", "height"].map(|key| area[key].as_f64().expect("a number"))
    }

    /// Moves each finger from one share of an element's width to another.
    fn touch(&mut self, selector: &str, fingers: &[[f64; 2]]) {
        let [x, y, width, height] = self.area(selector);
        for (kind, way) in [("touchStart", 0.0), ("touchMove", 0.5), ("touchMove", 1.0)] {
            let point = |(id, [from, to]): (usize, &[f64; 2])| json!({ "id": id, "x": x + width * (from + (to - from) * way), "y": y + height / 2.0 });
            let points: Vec<_> = fingers.iter().enumerate().map(point).collect();
            self.call("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": points }));
        }
        self.call("Input.dispatchTouchEvent", json!({ "type": "touchEnd", "touchPoints": [] }));
    }

    fn press(&mut self, key: &str) {
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key }));
    }

    /// Drags the mouse across a share of the first element that matches.
    fn drag(&mut self, selector: &str, from: f64, to: f64) {
        let [x, y, width, height] = self.area(selector);
        for (kind, share) in [("mouseMoved", from), ("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let (x, y) = (x + width * share, y + height / 2.0);
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    fn click(&mut self, selector: &str) {
        self.drag(selector, 0.5, 0.5);
    }

    /// The seconds that each plot shows.
    fn views(&mut self) -> Vec<[f64; 2]> {
        serde_json::from_value(self.eval("plots.map(({ scales: { x } }) => [x.min, x.max])")).expect("pairs of numbers")
    }

    fn assert_quiet(&self) {
        let complaints =
            ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"];
        let complaints: Vec<_> =
            self.events.iter().filter(|event| complaints.iter().any(|it| event["method"] == *it)).collect();
        assert!(complaints.is_empty(), "{complaints:#?}");
        let requests = self.events.iter().filter(|event| event["method"] == "Network.requestWillBeSent");
        let addresses = requests.filter_map(|event| event["params"]["request"]["url"].as_str());
        assert_eq!(addresses.filter(|url| !url.starts_with("data:")).collect::<Vec<_>>(), [&self.page]);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Asked to close, it takes its helper processes with it. It may have gone already.
        let _ = write!(self.requests, "{}\0", json!({ "id": 0, "method": "Browser.close" }));
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_zooms_and_replays_with_no_error_and_no_request() {
    let scratch = Scratch::new();
    scratch.simulate("run.csv", LATE);
    scratch.write("game.csv", &capture(HOSTILE));
    scratch.run("report run.csv game.csv --json --html page.html").json();
    let mut browser = Browser::open(&scratch, "page.html");
    assert_eq!(browser.eval("document.querySelector('h3').textContent"), "1. The GPU is late, in the shadows pass");

    let whole = browser.views();
    browser.drag("#error .u-over", 0.25, 0.5);
    let zoomed = browser.views();
    assert!(
        zoomed.len() == 3 && zoomed.iter().all(|[from, to]| (from - 2.5).abs() + (to - 5.0).abs() < 0.1),
        "{zoomed:?}"
    );
    browser.click("#whole");
    assert_eq!(browser.views(), whole);

    browser.press("+");
    let [from, to] = browser.views()[0];
    assert!((from - 2.5).abs() + (to - 7.5).abs() < 0.1, "{from} to {to}");
    browser.press("0");
    for (key, place) in [("n", 0), ("n", 1), ("p", 0)] {
        browser.press(key);
        assert_eq!(browser.eval("plots[0].cursor.idx"), browser.eval(&format!("stream.marks[{place}].at")));
    }

    let picture = "document.getElementById('dot').toDataURL()";
    let first = browser.eval(picture);
    assert!((0..600).any(|_| browser.eval(picture) != first), "the dot stands still");

    browser.eval("($('stream').selectedIndex = 1, $('stream').onchange())");
    assert!(browser.eval("$('stream').value").as_str().unwrap().contains("</script><img src="));
    assert_eq!(browser.eval("[document.images.length, plots.length]"), json!([0, 2]));
    browser.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn one_small_hop_in_a_long_run_is_drawn_and_can_be_found() {
    let scratch = Scratch::new();
    let row = |frame: i64| {
        let (posed, late) = (frame * 10_000_000, if frame >= 123_457 { 1_100_000 } else { 0 });
        format!("{posed},{posed},{}\n", posed + late + frame % 2 * 10_000)
    };
    scratch
        .write("long.csv", &format!("predicted_ns,posed_ns,shown_ns\n{}", (0..200_000).map(row).collect::<String>()));
    assert_eq!(scratch.run("report long.csv --json --html page.html").json()["hops"], 1);
    let mut browser = Browser::open(&scratch, "page.html");
    assert!(browser.eval("stream.time.length").as_u64() < Some(50_000));
    let ink = browser.eval("[...plots[0].ctx.getImageData(plots[0].valToPos(1234.57, 'x', true), plots[0].valToPos(-1.11, 'y', true), 1, 1).data]");
    assert!(ink[0].as_u64() > Some(200) && ink[2].as_u64() < Some(100), "the hop's mark is not red: {ink}");
    let hop = browser.eval("stream.marks[0].at");
    browser.drag("#error .u-over", 0.622, 0.622);
    assert_eq!(browser.eval("plots[0].cursor.idx"), hop, "the cursor snaps to the hop");
    browser.click("#worst");
    let [from, to] = browser.views()[0];
    assert!(from < 1234.57 && 1234.57 < to && to - from < 2.0, "{from} to {to}");
    browser.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_fits_a_phone_and_zooms_by_touch() {
    let scratch = Scratch::new();
    scratch.simulate("before.csv", LATE);
    scratch.simulate("after.csv", "seconds = 10");
    scratch.run("report before.csv after.csv --json --html page.html").json();
    let mut browser = Browser::open_on_a_phone(&scratch, "page.html");
    assert!(
        browser.eval("document.querySelector('h1').textContent").as_str().unwrap().starts_with("after.csv is better")
    );
    assert_eq!(browser.eval("[innerWidth, document.documentElement.scrollWidth]"), json!([PHONE_WIDTH, PHONE_WIDTH]));

    browser.touch("#error .u-over", &[[0.4, 0.1], [0.6, 0.9]]);
    let pinched = browser.views();
    assert!(pinched.iter().all(|[from, to]| (from - 3.75).abs() + (to - 6.25).abs() < 0.2), "{pinched:?}");
    browser.touch("#error .u-over", &[[0.7, 0.3]]);
    let [from, to] = browser.views()[0];
    assert!((from - 4.75).abs() + (to - 7.25).abs() < 0.2, "{from} to {to}");
    browser.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn after_back_the_menus_agree_with_the_page() {
    let scratch = Scratch::new();
    scratch.simulate("before.csv", LATE);
    scratch.simulate("after.csv", "seconds = 10");
    scratch.run("report before.csv after.csv --json --html page.html").json();
    let mut browser = Browser::open(&scratch, "page.html");
    browser.eval("($('stream').selectedIndex = 1, $('pace').selectedIndex = 0, $('stream').onchange())");
    let history = browser.call("Page.getNavigationHistory", json!({}));
    let entry = history["entries"].as_array().unwrap().last().unwrap()["id"].clone();
    browser.navigate("Page.navigate", json!({ "url": "about:blank" }));
    browser.navigate("Page.navigateToHistoryEntry", json!({ "entryId": entry }));
    let agree = "[streams[$('stream').selectedIndex] === stream, Number($('pace').value) === dot.pace]";
    assert_eq!(browser.eval(agree), json!([true, true]));
}
