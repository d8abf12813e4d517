//! Files that have been through a spreadsheet.

use crate::files::VERSION_1;
use crate::support::{capture, own, refusal, report};

fn summary(bytes: impl AsRef<[u8]>) -> String {
    let judged = report(bytes);
    serde_json::to_string(&(&judged.streams, &judged.verdicts, &judged.notes)).expect("a report is JSON").to_lowercase()
}

fn sample() -> String {
    capture("game", (0..40).map(|index| own(1000.0 + f64::from(index) * 16.25 + f64::from(index % 3), 16.25)))
}

fn each_cell(text: &str, separator: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| line.split(',').map(&change).collect::<Vec<_>>().join(separator) + "\n").collect()
}

#[test]
fn another_way_of_saving_gives_the_same_result() {
    for clean in [&sample(), VERSION_1] {
        let european = each_cell(clean, ";", |cell| cell.replace('.', ","));
        let forms = [
            format!("\u{feff}sep=;\nMy run;;\n;;\n{}\n;;;\n", european.replace('\n', "\n\n")).replace('\n', "\r\n"),
            each_cell(clean, ",", |cell| format!("\"{}\"", cell.replace('.', ","))),
            each_cell(clean, "\t", |cell| format!(" {cell} ")),
            clean.replace('\n', ",,\r"),
            clean.to_uppercase(),
            clean.to_lowercase(),
        ];
        let expected = summary(clean);
        for form in forms {
            assert_eq!(summary(&form), expected, "{form}");
        }
        let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(summary(utf16), expected);
    }
}

#[test]
fn rounded_stamps_do_not_change_a_capture() {
    let rounded = each_cell(&sample(), ",", |cell| {
        if cell.len() == 10 && cell.starts_with("200") { "2E+09" } else { cell }.into()
    });
    assert_eq!(summary(rounded), summary(sample()));
}

#[test]
fn what_cannot_be_recovered_is_named() {
    assert!(refusal("predicted_ns\n1.23457E+12\n1.23457E+12\n").contains("has lost digits"));
    assert!(refusal(sample().replace('.', ",")).contains("cells, and the header has"));
    assert!(refusal("predicted_ns,Predicted_NS\n1,2\n").contains("two columns"));
    let clean = sample();
    let reversed: Vec<_> = clean.lines().take(1).chain(clean.lines().rev().take(40)).collect();
    assert!(refusal(reversed.join("\n")).contains("order"));
}

#[test]
fn any_other_file_is_refused() {
    for other in [&b""[..], b"name,age\nx,3\n", b"\x89PNG\r\n\x1a\n\0\0", b"{\"frames\": []}"] {
        assert!(refusal(other).contains("neither a trace nor a log"));
    }
    assert!(refusal("predicted_ns\n").contains("no whole row"));
}
