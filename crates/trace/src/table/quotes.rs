//! Closes a quote that is still open at the end of its line, so that a stray one damages one row and not all after it.

use std::io::{self, BufRead, Read};

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// A quote here opens a quoted cell, or is the second of a doubled pair.
    MayOpen,
    /// A quote here is ordinary text.
    Plain,
    Quoted,
}

pub struct ClosedQuotes<R> {
    text: R,
    separator: u8,
    state: State,
}

impl<R> ClosedQuotes<R> {
    pub fn new(text: R, separator: u8) -> Self {
        Self { text, separator, state: State::MayOpen }
    }
}

impl<R: BufRead> Read for ClosedQuotes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let text = self.text.fill_buf()?;
        let text = &text[..text.len().min(buffer.len())];
        // With no quote in play, the last byte alone sets the state.
        let has_quote = self.state == State::Quoted || text.contains(&b'"');
        let mut length = if has_quote { 0 } else { text.len().saturating_sub(1) };
        for byte in &text[length..] {
            let ends_line = matches!(byte, b'\n' | b'\r');
            self.state = match (self.state, *byte) {
                (State::Quoted, _) if ends_line => break,
                (State::Quoted, b'"') => State::MayOpen,
                (State::Quoted, _) | (State::MayOpen, b'"') => State::Quoted,
                _ if ends_line || *byte == self.separator => State::MayOpen,
                _ => State::Plain,
            };
            length += 1;
        }
        if length == 0 && !text.is_empty() {
            (buffer[0], self.state) = (b'"', State::Plain);
            return Ok(1);
        }
        buffer[..length].copy_from_slice(&text[..length]);
        self.text.consume(length);
        Ok(length)
    }
}
