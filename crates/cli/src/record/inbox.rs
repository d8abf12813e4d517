//! Follows the files that the layer appends its messages to, one for each session.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use steadyframe_layer::Message;

pub struct Inbox {
    folder: PathBuf,
    /// By name, which is by age.
    sessions: BTreeMap<PathBuf, Tail>,
    opened: usize,
}

struct Tail {
    session: usize,
    file: BufReader<File>,
    /// A line whose end has not been written yet.
    line: Vec<u8>,
}

impl Inbox {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let folder = parent.join("sessions");
        fs::create_dir(&folder)?;
        Ok(Self { folder, sessions: BTreeMap::new(), opened: 0 })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Gives each new message, with a number for its session. What cannot be read now is tried again the next time.
    pub fn read(&mut self, mut take: impl FnMut(usize, Message)) {
        for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if !self.sessions.contains_key(&path)
                && let Ok(file) = File::open(&path)
            {
                self.opened += 1;
                self.sessions.insert(path, Tail { session: self.opened, file: BufReader::new(file), line: Vec::new() });
            }
        }
        self.sessions.retain(|path, tail| {
            let mut is_closed = false;
            while tail.file.read_until(b'\n', &mut tail.line).is_ok() && tail.line.ends_with(b"\n") {
                match serde_json::from_slice(&tail.line) {
                    Ok(message) => {
                        is_closed = message == Message::Closed;
                        take(tail.session, message);
                    }
                    Err(error) => tracing::warn!("a message of the layer is damaged, and left out: {error}"),
                }
                tail.line.clear();
            }
            !(is_closed && fs::remove_file(path).is_ok())
        });
    }
}
