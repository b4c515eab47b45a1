//! Keys as they are printed, and reading that back.

use fsm_host::store::Record;

/// Its text with each backslash doubled, which tells those from the escapes that the printer adds.
pub fn printed(key: &Record) -> String {
    key.text().replace('\\', r"\\")
}

/// The text of the key that is printed like this, if any is.
pub fn unescaped(printed: &str) -> Option<String> {
    let (mut text, mut rest) = (String::new(), printed);
    while let Some((plain, escape)) = rest.split_once('\\') {
        text += plain;
        let (letter, after) = escape.split_at_checked(1)?;
        rest = after;
        text.push(match letter {
            "\\" => '\\',
            "n" => '\n',
            "r" => '\r',
            "t" => '\t',
            "u" => {
                let (digits, after) = after.strip_prefix('{')?.split_once('}')?;
                rest = after;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        });
    }
    Some(text + rest)
}
