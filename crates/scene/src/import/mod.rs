//! glTF 2.0 and GLB import. A file is untrusted: every index, range and size is checked before it is used.

mod accessor;
mod animatable;
mod clips;
mod container;
#[cfg(feature = "draco")]
mod draco;
mod error;
mod hierarchy;
mod images;
mod instancing;
mod json;
mod lod;
mod material_extensions;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod pointers;
mod primitive;
mod progress;
mod recentre;
mod schema;
mod source;
mod specular_glossiness;
mod splats;
mod uri;
mod variants;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use self::container::Container;
pub use self::error::{ImportError, ModelError};
use self::error::{Result, invalid, read_file, within_limit};
use self::hierarchy::Hierarchy;
use self::images::Images;
use self::json::item;
use self::lod::FileLevels;
use self::primitive::Needs;
pub use self::progress::Progress;
use self::source::Source;
pub use self::splats::GltfSplats;
use crate::limits::{MAX_ELEMENTS, MAX_NODES};
use crate::variants::NodeVariants;
use crate::{Asset, AssetFile, Drawable, Material, Model, Part};

/// The work of a vertex in that of pixels, roughly. It only sets how evenly a progress bar moves.
const VERTEX_WORK: u64 = 4;

/// Loading. It needs no GPU and no scene, so any thread can do it.
impl Model {
    /// Reads a `.gltf` or `.glb` file, and the files that it names by relative paths.
    pub fn load(file: impl Into<AssetFile>) -> std::result::Result<Self, ModelError> {
        Self::load_with(file, &Progress::new())
    }

    /// [`load`](Self::load), which another thread can watch and cancel.
    ///
    /// ```no_run
    /// use steadyframe_scene::{Model, Progress};
    ///
    /// let progress = Progress::new();
    /// let watched = progress.clone();
    /// let loader = std::thread::spawn(move || Model::load_with("helmet.glb", &watched));
    /// // In each frame, until `loader.is_finished()`:
    /// println!("{:.0}%", progress.fraction() * 100.0);
    /// ```
    pub fn load_with(file: impl Into<AssetFile>, progress: &Progress) -> std::result::Result<Self, ModelError> {
        let file = file.into();
        let bytes = read_file("the file", &file, u64::MAX, ImportError::Unreadable);
        named(file.name(), bytes.and_then(|bytes| import(&bytes, Some(&file), progress)))
    }

    /// The buffers and images that a model names, whether or not they exist or its scene uses them. It reads
    /// only the model's JSON.
    pub fn named_files(file: impl Into<AssetFile>) -> std::result::Result<Vec<PathBuf>, ModelError> {
        let file = file.into();
        let uris = container::read_uris(&file).map_err(|cause| ModelError { path: file.name().into(), cause })?;
        Ok(uris.iter().filter_map(|uri| uri::local_file(uri, &file)).map(|named| named.name().into()).collect())
    }

    /// The sum of the sizes of the [`named_files`](Self::named_files) that can be read.
    pub fn named_bytes(file: &AssetFile) -> u64 {
        let uris = container::read_uris(file).unwrap_or_default();
        uris.iter().filter_map(|uri| uri::local_file(uri, file)?.size().ok()).fold(0, u64::saturating_add)
    }

    /// Reads a model that has all its data within it. It opens no file, so it is the call for a stranger's model on a
    /// server. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> std::result::Result<Self, ModelError> {
        named(name.as_ref(), import(bytes, None, &Progress::new()))
    }
}

fn named(path: &Path, outcome: Result<Model>) -> std::result::Result<Model, ModelError> {
    let model = outcome.map_err(|cause| ModelError { path: path.into(), cause })?;
    for warning in model.warnings() {
        tracing::warn!("{}: {warning}", path.display());
    }
    Ok(model)
}

/// The cheap checks come first, and only what the scene shows is decoded.
fn import(bytes: &[u8], file: Option<&AssetFile>, progress: &Progress) -> Result<Model> {
    let container = Container::parse(bytes)?;
    let hierarchy = Hierarchy::check(&container.document)?;
    let source = Source::new(&container, file, progress);
    let levels = FileLevels::read(&source, &hierarchy)?;
    let meshes = &shown_meshes(&source, &hierarchy)? | &levels.meshes();
    let primitives = || meshes.iter().flat_map(|&mesh| &source.document.meshes[mesh].primitives);

    let used_materials: BTreeSet<_> = primitives().flat_map(|primitive| materials_of(&source, primitive)).collect();
    let mut uses = BTreeSet::new();
    for &material in used_materials.iter().flatten() {
        uses.extend(materials::texture_uses(item(&source.document.materials, "material", material)?));
    }
    let images = Images::read(&source, uses)?;
    progress.start(images.pixel_count() + primitives().map(|primitive| work(&source, primitive)).sum::<u64>());
    let textures = images.decode(&source)?;

    let (mut materials, mut bakes, default) = (BTreeMap::new(), HashMap::new(), schema::Material::default());
    for index in used_materials {
        let given = index.map_or(&default, |index| &source.document.materials[index]);
        materials.insert(index, Asset::new(materials::convert(&source, given, &textures, &mut bakes)?));
    }
    let (drawables, variants) = drawables(&source, &meshes, &levels, &materials)?;
    let mut nodes = nodes::convert(&source, &hierarchy, &drawables, &variants)?;
    instancing::expand(&source, &mut nodes)?;
    let recentred = recentre::recentre(&source, &mut nodes, &hierarchy.is_used)?;
    let mut model = Model::from_nodes(nodes, recentred.origin);
    if !model.bounds().size().is_finite() || !recentred.origin.is_finite() {
        return Err(invalid("its size", "its transforms multiply to more than a number holds"));
    }
    model.clips = clips::convert(&source, &model.nodes, &materials, &hierarchy.is_used, &recentred.shifts)?;
    model.variants = variants::names(source.document).into();
    model.warnings = source.take_warnings();
    progress.check()?;
    progress.finish();
    Ok(model)
}

fn shown_meshes(source: &Source<'_>, hierarchy: &Hierarchy) -> Result<BTreeSet<usize>> {
    let shown = source.document.nodes.iter().zip(&hierarchy.is_shown).filter(|(_, is_shown)| **is_shown);
    let (mut meshes, mut drawn) = (BTreeSet::new(), 0);
    for (node, mesh) in shown.filter_map(|(node, _)| Some((node, node.mesh?))) {
        let primitives = item(&source.document.meshes, "mesh", mesh)?.primitives.len() as u64;
        // With no instances its primitives are still read, and a skinned mesh is still drawn.
        let instances = instancing::count(source, node)?.unwrap_or(1).max(1) as u64;
        drawn = primitives.saturating_mul(instances).saturating_add(drawn);
        meshes.insert(mesh);
    }
    within_limit("the number of primitives that its nodes draw", drawn, MAX_NODES as u64)?;
    Ok(meshes)
}

/// A primitive's own material, and then those of its variants.
fn materials_of<'a>(source: &'a Source<'_>, primitive: &'a schema::Primitive) -> impl Iterator<Item = Option<usize>> {
    [primitive.material].into_iter().chain(variants::mappings(source, primitive).map(|(_, material)| Some(material)))
}

fn work(source: &Source<'_>, primitive: &schema::Primitive) -> u64 {
    let positions = primitive.attributes.get("POSITION").and_then(|&index| source.document.accessors.get(index));
    positions.map_or(0, |positions| positions.count.min(MAX_ELEMENTS) as u64 * VERTEX_WORK)
}

/// What each mesh draws by default and in its variants. Primitives with the same geometry share one mesh, so that a
/// renderer draws them together.
fn drawables(
    source: &Source<'_>,
    meshes: &BTreeSet<usize>,
    levels: &FileLevels,
    materials: &BTreeMap<Option<usize>, Asset<Material>>,
) -> Result<(BTreeMap<usize, Drawable>, BTreeMap<usize, NodeVariants>)> {
    let (mut drawables, mut in_variants, mut known) = (BTreeMap::new(), BTreeMap::new(), HashMap::new());
    let coarse = levels.meshes();
    let skinned: BTreeSet<_> = source.document.nodes.iter().filter_map(|node| node.skin.and(node.mesh)).collect();
    for &index in coarse.iter().chain(meshes.difference(&coarse)) {
        let (mut parts, mut kept) = (Vec::new(), Vec::new());
        for (place, given) in source.document.meshes[index].primitives.iter().enumerate() {
            let material = &materials[&given.material];
            let candidates = || materials_of(source, given).map(|index| &materials[&index]);
            let normal_map = candidates()
                .find_map(|material| material.tangent_uvs())
                .map(|(set, transform)| (set, transform.to_cols_array().map(f32::to_bits)));
            let key =
                (&given.attributes, given.indices, given.mode, &given.targets, &given.extensions.draco, normal_map);
            let mesh = match known.entry((key, levels.has_levels(index).then_some((index, place)))) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let what = format!("primitive {place} of mesh {index}");
                    let maps = || candidates().flat_map(|material| material.maps()).flatten();
                    let uv_sets = [0, 1].map(|set| maps().any(|map| map.uv_set == set));
                    let needs = Needs { normal_map, uv_sets, skin: skinned.contains(&index) };
                    let mesh = match primitive::mesh(source, &what, given, needs)? {
                        Some(mesh) if levels.has_levels(index) => {
                            Some(levels.attach(mesh, material, (index, place), source, &drawables))
                        }
                        Some(mesh) if !coarse.contains(&index) => Some(lod::generate(source, &what, mesh)?),
                        mesh => mesh,
                    };
                    entry.insert(mesh.map(Asset::new))
                }
            };
            parts.extend(mesh.clone().map(|mesh| Part { mesh, material: material.clone() }));
            kept.extend(mesh.as_ref().map(|_| given));
            source.progress.advance(work(source, given))?;
        }
        in_variants.extend(variants::drawables(source, &parts, &kept, materials)?.map(|all| (index, all)));
        drawables.insert(index, Drawable::from_parts(parts));
    }
    Ok((drawables, in_variants))
}
