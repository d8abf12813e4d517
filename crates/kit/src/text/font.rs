//! Fonts, and their fallbacks.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use parley::fontique::{Blob, Collection, CollectionOptions, FontInfoOverride};
use parley::{FontContext, FontFamily, FontFamilyName};
use skrifa::raw::TableProvider;
use skrifa::{FontRef, MetadataProvider};
use steadyframe_engine::scene::AssetFile;

/// The largest fonts in use, collections for all of CJK, have about 120 MB.
const MAX_BYTES: u64 = 256 << 20;

type Face = Blob<u8>;

static SANS: LazyLock<Face> = LazyLock::new(|| Blob::new(Arc::new(epaint_default_fonts::UBUNTU_LIGHT)));
static MONOSPACE: LazyLock<Face> = LazyLock::new(|| Blob::new(Arc::new(epaint_default_fonts::HACK_REGULAR)));

/// A TrueType or OpenType font. Clones share it.
///
/// A character that it lacks comes from its [fallbacks](Self::or), and then from the built-in fonts.
#[derive(Clone)]
pub struct Font(Arc<Stack>);

struct Stack {
    id: u64,
    faces: Vec<Face>,
    /// The faces' names in `context`, in the order in which they are tried.
    families: Vec<FontFamilyName<'static>>,
    /// Each font has its own, so that dropping the font frees its faces.
    context: Mutex<FontContext>,
}

/// Why a font cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FontError {
    /// The file at `path` has the fault `cause`.
    #[error("cannot load the font {}: {cause}", path.display())]
    File {
        /// The path as it was given.
        path: PathBuf,
        /// Any of the other variants.
        cause: Box<FontError>,
    },
    /// The file cannot be read.
    #[error("{0}. Check the path")]
    Read(std::io::Error),
    /// It is over the limit of 256 MiB.
    #[error("it is larger than {} MiB. Subset it to the scripts that you need", MAX_BYTES >> 20)]
    TooLarge,
    /// It is a WOFF or WOFF2 file.
    #[error("it is a compressed web font. Use its .ttf or .otf file")]
    WebFont,
    /// It is some other file, or a damaged font.
    #[error("it is not a whole TrueType or OpenType font. Use a .ttf, .otf or .ttc file")]
    Invalid,
    /// It has only pictures of its glyphs, as many emoji fonts do.
    #[error("it has no outlines. Use a font that is not made of bitmaps")]
    NoOutlines,
}

impl Font {
    /// The default font, Ubuntu Light. It has Latin, Greek and Cyrillic.
    pub fn sans() -> Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| Font::of(vec![SANS.clone()]));
        FONT.clone()
    }

    /// The built-in monospaced font, Hack.
    pub fn monospace() -> Self {
        static FONT: LazyLock<Font> = LazyLock::new(|| Font::of(vec![MONOSPACE.clone()]));
        FONT.clone()
    }

    /// Reads a `.ttf`, `.otf` or `.ttc` file.
    pub fn load(file: impl Into<AssetFile>) -> Result<Self, FontError> {
        let file = file.into();
        let font = file.read_up_to(MAX_BYTES + 1).map_err(FontError::Read).and_then(Self::from_bytes);
        font.map_err(|cause| FontError::File { path: file.name().into(), cause: Box::new(cause) })
    }

    /// Takes such a file's bytes, as a `Vec` or from `include_bytes!`.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self, FontError> {
        check(bytes.as_ref())?;
        let face = Blob::new(Arc::new(bytes));
        if collection().register_fonts(face.clone(), None).is_empty() {
            return Err(FontError::Invalid);
        }
        Ok(Self::of(vec![face]))
    }

    /// This font, with `fallback` for the characters that it lacks.
    #[must_use]
    pub fn or(&self, fallback: &Self) -> Self {
        Self::of([&self.0.faces[..], &fallback.0.faces].concat())
    }

    fn of(faces: Vec<Face>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut collection = collection();
        let mut register = |(index, face): (usize, &Face)| {
            let name = index.to_string();
            let named = FontInfoOverride { family_name: Some(&name), ..Default::default() };
            collection.register_fonts(face.clone(), Some(named));
            FontFamilyName::Named(name.into())
        };
        let families = faces.iter().chain([&*SANS, &*MONOSPACE]).enumerate().map(&mut register).collect();
        let context = Mutex::new(FontContext { collection, source_cache: Default::default() });
        Self(Arc::new(Stack { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), faces, families, context }))
    }

    /// No other font has had it.
    pub(super) fn id(&self) -> u64 {
        self.0.id
    }

    pub(super) fn with_context<T>(&self, work: impl FnOnce(&mut FontContext, FontFamily<'_>) -> T) -> T {
        let mut context = self.0.context.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut context, FontFamily::List(Cow::Borrowed(&self.0.families)))
    }
}

impl std::fmt::Debug for Font {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "font {}", self.0.id)
    }
}

fn collection() -> Collection {
    Collection::new(CollectionOptions { shared: false, system_fonts: false })
}

fn check(bytes: &[u8]) -> Result<(), FontError> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(FontError::TooLarge);
    }
    if bytes.starts_with(b"wOF") {
        return Err(FontError::WebFont);
    }
    let font = FontRef::from_index(bytes, 0).map_err(|_| FontError::Invalid)?;
    let is_whole = |table: &skrifa::raw::TableRecord| table.offset() as usize + table.length() as usize <= bytes.len();
    if !font.table_directory().table_records().iter().all(is_whole) || !font.charmap().has_map() {
        return Err(FontError::Invalid);
    }
    // Every advance and metric is divided by this.
    if font.head().is_ok_and(|head| head.units_per_em() == 0) {
        return Err(FontError::Invalid);
    }
    font.outline_glyphs().format().map(drop).ok_or(FontError::NoOutlines)
}

#[cfg(test)]
mod tests {
    use epaint_default_fonts::HACK_REGULAR;

    use super::*;

    #[test]
    fn a_bad_font_is_an_error_that_names_the_file_and_the_cause() {
        let error = |bytes: &'static [u8]| Font::from_bytes(bytes).expect_err("it is no font");
        assert!(matches!(error(b""), FontError::Invalid));
        assert!(matches!(error(b"<html>Not found</html>"), FontError::Invalid));
        assert!(matches!(error(&HACK_REGULAR[..HACK_REGULAR.len() / 2]), FontError::Invalid));
        assert!(matches!(error(b"wOF2\0\x01\0\0"), FontError::WebFont));
        let missing = Font::load("no/such.ttf").expect_err("there is no such file").to_string();
        assert!(missing.starts_with("cannot load the font no/such.ttf: ") && missing.ends_with("Check the path"));
        assert!(Font::from_bytes(HACK_REGULAR).is_ok());
    }

    #[test]
    fn a_font_with_no_units_per_em_is_refused() {
        let (font, mut bytes) = (FontRef::new(HACK_REGULAR).unwrap(), HACK_REGULAR.to_vec());
        let is_head = |table: &&skrifa::raw::TableRecord| table.tag() == skrifa::Tag::new(b"head");
        let head = font.table_directory().table_records().iter().find(is_head).unwrap().offset() as usize;
        bytes[head + 18..head + 20].fill(0);
        assert!(matches!(Font::from_bytes(bytes), Err(FontError::Invalid)));
    }
}
