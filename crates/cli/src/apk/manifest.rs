//! Fills in the Android manifest, which has each vendor's entries.

use super::package::Package;

/// Android 10, which the first Quest 2 shipped with.
pub const MIN_SDK: u32 = 29;

pub fn write(package: &Package) -> String {
    let permission = |name: &String| format!("  <uses-permission android:name=\"{}\" />\n", escape(name));
    format!(
        include_str!("AndroidManifest.xml"),
        id = package.id,
        version_code = package.version_code,
        version = escape(&package.version),
        min_sdk = MIN_SDK,
        label = escape(&package.label),
        library = escape(&package.library),
        permissions = package.permissions.iter().map(permission).collect::<String>(),
    )
}

/// Text as an attribute's value. aapt2 reads a leading `@` or `?` as a reference, and a backslash as an escape.
fn escape(text: &str) -> String {
    let marks = [("\\", "\\\\"), ("&", "&amp;"), ("<", "&lt;"), ("\"", "&quot;")];
    let escaped = marks.iter().fold(text.to_owned(), |text, (mark, escaped)| text.replace(mark, escaped));
    if escaped.starts_with(['@', '?']) { format!("\\{escaped}") } else { escaped }
}
