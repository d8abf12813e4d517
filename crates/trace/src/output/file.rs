//! Atomic replacement: a new file is written beside the old one, and renamed over it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::OutputKind;
use super::place::Place;
use crate::{Cause, TraceError};

/// A file that is being written. Dropped before it is committed, it leaves its path as it was.
///
/// ```
/// use std::io::Write;
/// use steadyframe_trace::{OutputFile, OutputKind};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// std::fs::write(&path, "my notes")?;
/// assert!(OutputFile::write(&path, OutputKind::Png, |out| out.write_all(b"\x89PNG")).is_err());
/// assert_eq!(std::fs::read_to_string(&path)?, "my notes");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct OutputFile {
    file: File,
    pending: Pending,
}

/// What a commit has to do, and what a drop undoes.
enum Pending {
    Nothing,
    Created(PathBuf),
    Filled,
    Staged { staged: PathBuf, target: PathBuf },
}

impl OutputFile {
    /// Writes a whole file. What was at `path` is replaced only once every byte is on the disk.
    pub fn write(
        path: &Path,
        kind: OutputKind,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), TraceError> {
        let output = Self::create(path, kind)?;
        let mut out = BufWriter::new(&output.file);
        let written = write(&mut out).and_then(|()| out.flush());
        drop(out);
        unless_reader_left(written).and_then(|()| output.finish()).map_err(|error| Cause::Write(error).of(path))
    }

    pub(crate) fn create(path: &Path, kind: OutputKind) -> Result<Self, TraceError> {
        Place::of(path, kind).and_then(|place| Self::open(place).map_err(Cause::Write)).map_err(|cause| cause.of(path))
    }

    fn open(place: Place) -> io::Result<Self> {
        Ok(match place {
            Place::New(path) => Self { file: File::create_new(&path)?, pending: Pending::Created(path) },
            Place::Empty(path) => Self { file: open_existing(&path)?, pending: Pending::Filled },
            Place::Stream(path) => Self { file: open_existing(&path)?, pending: Pending::Nothing },
            Place::Redirected(file) => Self { file, pending: Pending::Nothing },
            Place::Taken(target) => {
                // A rename would replace a write-protected file too.
                let permissions = open_existing(&target)?.metadata()?.permissions();
                let (file, staged) = create_beside(&target)?;
                // A file system without permissions has none to keep.
                let _ = file.set_permissions(permissions);
                Self { file, pending: Pending::Staged { staged, target } }
            }
        })
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Whether a commit would replace an old file.
    pub(crate) fn replaces(&self) -> bool {
        matches!(self.pending, Pending::Staged { .. })
    }

    /// Puts the file at its path for good. Later writes are added to it there.
    pub(crate) fn commit(&mut self) -> io::Result<()> {
        if let Pending::Staged { staged, target } = &self.pending {
            fs::rename(staged, target)?;
        }
        self.pending = Pending::Nothing;
        Ok(())
    }

    /// Commits after a sync, since network file systems and quotas report a failed write only then.
    pub(crate) fn finish(mut self) -> io::Result<()> {
        if self.file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            match self.file.sync_data() {
                Err(error) if matches!(error.kind(), io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput) => {}
                synced => synced?,
            }
        }
        self.commit()
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        // The failure that led here is the one to report.
        let _ = match &self.pending {
            Pending::Nothing => Ok(()),
            Pending::Created(path) | Pending::Staged { staged: path, .. } => fs::remove_file(path),
            Pending::Filled => self.file.set_len(0),
        };
    }
}

/// Tries what opening the place will do, and leaves no trace of it. A pipe is left alone: its reader would see an end.
pub fn check_writable(place: &Place) -> Result<(), Cause> {
    let probe = |path: &Path| create_beside(path).and_then(|(_, probe)| fs::remove_file(probe));
    let outcome = match place {
        Place::New(path) => probe(path),
        Place::Empty(path) => open_existing(path).map(drop),
        Place::Taken(path) => open_existing(path).and_then(|_| probe(path)),
        Place::Stream(_) | Place::Redirected(_) => Ok(()),
    };
    outcome.map_err(Cause::Write)
}

/// A pipe whose reader has left, as `head` does, has taken all that was wanted.
pub(crate) fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn open_existing(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

/// A new hidden file in the folder of `path`, since a rename cannot cross file systems.
fn create_beside(path: &Path) -> io::Result<(File, PathBuf)> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    loop {
        let name = format!(".steadyframe-{}-{}.tmp", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let beside = path.with_file_name(name);
        match File::create_new(&beside) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return Ok((created?, beside)),
        }
    }
}
