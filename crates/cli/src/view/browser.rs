//! Chooses a file: by its path, or from a folder's list. Wayland gives a winit window no dropped files.

use std::path::{Path, PathBuf};

use steadyframe::kit::egui::{self, Ui};

/// The entries of one folder that are read. More would stall a frame for a list that nobody scrolls through.
const MOST_ENTRIES: usize = 5000;
const LIST_HEIGHT: f32 = 140.0;

pub fn can_open(path: &Path) -> bool {
    path.ends_with("meta.json")
        || path.extension().is_some_and(|extension| {
            ["gltf", "glb", "hdr", "exr", "ply", "splat", "spz", "sog"]
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        })
}

#[derive(Default)]
pub struct Browser {
    typed: String,
    /// The entries of the folder that is open, its parent first.
    entries: Option<Vec<Entry>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    is_file: bool,
    label: String,
    path: PathBuf,
}

impl Browser {
    /// Gives the file that was chosen just now.
    pub fn show(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let mut chosen = None;
        ui.horizontal(|ui| {
            if ui.selectable_label(self.entries.is_some(), "Open…").clicked() && self.entries.take().is_none() {
                chosen = Some(PathBuf::from("."));
            }
            let field = ui.add(egui::TextEdit::singleline(&mut self.typed).hint_text("a path, or drop a file"));
            if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
                // A file manager's "copy as path" adds the quotes.
                chosen = Some(self.typed.trim().trim_matches(['"', '\'']).into());
            }
        });
        if let Some(entries) = &self.entries {
            let row = ui.spacing().interact_size.y;
            egui::ScrollArea::vertical().max_height(LIST_HEIGHT).auto_shrink([false, true]).show_rows(
                ui,
                row,
                entries.len(),
                |ui, rows| {
                    for entry in &entries[rows] {
                        if ui.add(egui::Button::new(&entry.label).frame_when_inactive(false).truncate()).clicked() {
                            chosen = Some(entry.path.clone());
                        }
                    }
                },
            );
        }
        let path = chosen.filter(|path| !path.as_os_str().is_empty())?;
        self.entries = path.is_dir().then(|| list(&path));
        self.entries.is_none().then_some(path)
    }
}

fn list(folder: &Path) -> Vec<Entry> {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let found = folder.read_dir().into_iter().flatten().flatten().take(MOST_ENTRIES).filter_map(|entry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let is_file = !path.is_dir();
        let is_listed = !name.starts_with('.') && (!is_file || can_open(&path));
        is_listed.then(|| Entry { is_file, label: if is_file { name } else { name + "/" }, path })
    });
    let mut entries: Vec<_> = found.collect();
    entries.sort();
    entries
        .splice(..0, folder.parent().map(|parent| Entry { is_file: false, label: "../".into(), path: parent.into() }));
    entries
}
