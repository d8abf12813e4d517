//! The parts of glTF's JSON that are read. Nothing here is checked yet.
//!
//! The `gltf` crate's types refuse valid files (Draco's accessors have no view, WebP's textures no source, a pointer
//! channel no node), and its validation indexes before it checks.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::json::{List, or_absent};
use crate::motion::clip::Interpolation;

/// Structs in glTF's camel case, whose fields may all be absent.
macro_rules! lenient {
    ($($(#[$more:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $kind:ty,)* })*) => {$(
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$more])*
        pub(super) struct $name { $($(#[$field_meta])* pub(super) $field: $kind,)* }
    )*};
}

/// Structs in glTF's camel case, whose fields must be there unless they say otherwise.
macro_rules! strict {
    ($($(#[$more:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $kind:ty,)* })*) => {$(
        #[derive(Debug, Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$more])*
        pub(super) struct $name { $($(#[$field_meta])* pub(super) $field: $kind,)* }
    )*};
}

pub(super) type Attributes = BTreeMap<String, usize>;

lenient! {
    /// Read first and alone, since another version or a required extension can give the rest another form.
    Preamble {
        asset: Option<AssetInfo>,
        #[serde(deserialize_with = "or_absent")]
        extensions_used: Vec<Option<String>>,
        #[serde(deserialize_with = "or_absent")]
        extensions_required: Vec<Option<String>>,
        nodes: Option<Counted>,
    }
    NamedFiles {
        buffers: serde_json::Value,
        images: serde_json::Value,
        extensions_used: serde_json::Value,
    }
    AssetInfo {
        version: serde_json::Value,
    }
    Document {
        #[serde(deserialize_with = "or_absent")]
        scene: Option<usize>,
        scenes: List<Scene>,
        nodes: List<Node>,
        meshes: List<Mesh>,
        skins: List<Skin>,
        cameras: List<Camera>,
        animations: List<Animation>,
        materials: List<Material>,
        textures: List<Texture>,
        samplers: List<Sampler>,
        images: List<Image>,
        accessors: List<Accessor>,
        buffer_views: List<View>,
        buffers: List<Buffer>,
        #[serde(deserialize_with = "or_absent")]
        extensions: DocumentExtensions,
    }
    DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
        #[serde(rename = "KHR_materials_variants")]
        variants: Variants,
    }
    RawMaterials {
        materials: serde_json::Value,
    }
    Variants {
        variants: List<Variant>,
    }
    Variant {
        name: Option<String>,
    }
    VariantMappings {
        mappings: List<VariantMapping>,
    }
    VariantMapping {
        material: Option<usize>,
        variants: Vec<usize>,
    }
    Camera {
        name: Option<String>,
        #[serde(rename = "type")]
        kind: String,
        perspective: Option<Perspective>,
        orthographic: Option<Orthographic>,
    }
    Perspective {
        yfov: f32,
    }
    Orthographic {
        xmag: f32,
        ymag: f32,
    }
    Instancing {
        attributes: Attributes,
    }
    TargetExtensions {
        #[serde(rename = "KHR_animation_pointer")]
        pointer: Pointer,
    }
    Pointer {
        pointer: Option<String>,
    }
    Lights {
        lights: List<Light>,
    }
    Spot {
        inner_cone_angle: f32,
        outer_cone_angle: Option<f32>,
    }
    Scene {
        nodes: Vec<usize>,
    }
    Node {
        name: Option<String>,
        children: Vec<usize>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Vec<f32>,
        extensions: NodeExtensions,
        extras: Option<Box<serde_json::value::RawValue>>,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
        #[serde(rename = "MSFT_lod")]
        lod: NodeLevels,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
    }
    NodeLight {
        light: Option<usize>,
    }
    Visibility {
        visible: Option<bool>,
    }
    NodeLevels {
        ids: Vec<usize>,
    }
    Mesh {
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
        #[serde(rename = "KHR_gaussian_splatting")]
        splats: Option<serde_json::Value>,
        #[serde(rename = "KHR_materials_variants")]
        variants: VariantMappings,
    }
    Skin {
        joints: Vec<usize>,
        inverse_bind_matrices: Option<usize>,
    }
    Animation {
        name: Option<String>,
        channels: List<Channel>,
        samplers: List<AnimationSampler>,
    }
    Material {
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: [f32; 3],
        alpha_mode: AlphaMode,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_anisotropy")]
        anisotropy: Option<Box<Anisotropy>>,
        #[serde(rename = "KHR_materials_clearcoat")]
        clearcoat: Option<Box<Clearcoat>>,
        #[serde(rename = "KHR_materials_diffuse_transmission")]
        diffuse_transmission: Option<Box<DiffuseTransmission>>,
        #[serde(rename = "KHR_materials_dispersion")]
        dispersion: Option<Box<Dispersion>>,
        #[serde(rename = "KHR_materials_ior")]
        ior: Option<Box<Ior>>,
        #[serde(rename = "KHR_materials_iridescence")]
        iridescence: Option<Box<Iridescence>>,
        #[serde(rename = "KHR_materials_sheen")]
        sheen: Option<Box<Sheen>>,
        #[serde(rename = "KHR_materials_specular")]
        specular: Option<Box<Specular>>,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Option<Box<Transmission>>,
        #[serde(rename = "KHR_materials_volume")]
        volume: Option<Box<Volume>>,
    }
    Anisotropy {
        anisotropy_strength: f32,
        anisotropy_rotation: f32,
        anisotropy_texture: Option<TextureInfo>,
    }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Option<TextureInfo>,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<TextureInfo>,
        clearcoat_normal_texture: Option<TextureInfo>,
    }
    DiffuseTransmission {
        diffuse_transmission_factor: f32,
        diffuse_transmission_texture: Option<TextureInfo>,
        diffuse_transmission_color_factor: Option<[f32; 3]>,
        diffuse_transmission_color_texture: Option<TextureInfo>,
    }
    Dispersion {
        dispersion: f32,
    }
    Ior {
        ior: Option<f32>,
    }
    Iridescence {
        iridescence_factor: f32,
        iridescence_texture: Option<TextureInfo>,
        iridescence_ior: Option<f32>,
        iridescence_thickness_minimum: Option<f32>,
        iridescence_thickness_maximum: Option<f32>,
        iridescence_thickness_texture: Option<TextureInfo>,
    }
    Sheen {
        sheen_color_factor: [f32; 3],
        sheen_color_texture: Option<TextureInfo>,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Option<TextureInfo>,
    }
    Specular {
        specular_factor: Option<f32>,
        specular_texture: Option<TextureInfo>,
        specular_color_factor: Option<[f32; 3]>,
        specular_color_texture: Option<TextureInfo>,
    }
    Transmission {
        transmission_factor: f32,
        transmission_texture: Option<TextureInfo>,
    }
    Volume {
        thickness_factor: f32,
        thickness_texture: Option<TextureInfo>,
        attenuation_distance: Option<f32>,
        attenuation_color: Option<[f32; 3]>,
    }
    Emission {
        emissive_strength: Option<f32>,
    }
    SpecularGlossiness {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
    }
    TextureInfo {
        index: Option<usize>,
        tex_coord: usize,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<usize>,
    }
    Texture {
        sampler: Option<usize>,
        source: Option<usize>,
        extensions: TextureExtensions,
    }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
        #[serde(rename = "KHR_texture_basisu")]
        basisu: TextureSource,
    }
    TextureSource {
        source: Option<usize>,
    }
    Sampler {
        mag_filter: u32,
        min_filter: u32,
        wrap_s: u32,
        wrap_t: u32,
    }
    Image {
        uri: Option<String>,
        buffer_view: Option<usize>,
    }
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
}

strict! {
    Light {
        #[serde(rename = "type")]
        kind: LightKind,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        #[serde(default)]
        spot: Spot,
    }
    #[derive(PartialEq, Eq, Hash)]
    Draco {
        buffer_view: usize,
        attributes: BTreeMap<String, u32>,
    }
    Channel {
        sampler: usize,
        target: Target,
    }
    Target {
        node: Option<usize>,
        path: String,
        #[serde(default)]
        extensions: TargetExtensions,
    }
    AnimationSampler {
        input: usize,
        output: usize,
        #[serde(default)]
        interpolation: Interpolation,
    }
    Accessor {
        buffer_view: Option<usize>,
        #[serde(default)]
        byte_offset: usize,
        component_type: u32,
        #[serde(default)]
        normalized: bool,
        count: usize,
        #[serde(rename = "type")]
        shape: Shape,
        sparse: Option<Box<Sparse>>,
    }
    Sparse {
        count: usize,
        indices: SparsePart,
        values: SparsePart,
    }
    SparsePart {
        buffer_view: usize,
        #[serde(default)]
        byte_offset: usize,
        #[serde(default)]
        component_type: u32,
    }
    View {
        buffer: usize,
        #[serde(default)]
        byte_offset: usize,
        byte_length: usize,
        #[serde(default)]
        byte_stride: usize,
        #[serde(default)]
        extensions: ViewExtensions,
    }
    #[cfg_attr(not(feature = "meshopt"), expect(dead_code))]
    Meshopt {
        buffer: usize,
        #[serde(default)]
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    Buffer {
        uri: Option<String>,
        byte_length: u64,
    }
}

/// The length of a list, found without allocating. In glTF 1.0 the same key holds an object, which counts as nothing.
#[derive(Debug, Default)]
pub(super) struct Counted(pub(super) u64);

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&serde_json::value::RawValue>::deserialize(deserializer)?;
        let items = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(raw.get());
        Ok(Self(items.map_or(0, |items| items.len() as u64)))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LightKind {
    #[default]
    Directional,
    Point,
    Spot,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Shape {
    #[default]
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

impl Shape {
    pub(super) fn width(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vec2 => 2,
            Self::Vec3 => 3,
            Self::Vec4 | Self::Mat2 => 4,
            Self::Mat3 => 9,
            Self::Mat4 => 16,
        }
    }
}
