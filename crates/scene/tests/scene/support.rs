//! Writing small glTF files, and looking at what they load as.

use std::path::PathBuf;

use base64::Engine;
use bytemuck::Pod;
use serde_json::{Value, json};
use steadyframe_scene::glam::Vec3;
use steadyframe_scene::{Entity, Instance, Model, ModelError, Scene, Transform};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

/// A file with one buffer and no scene, so that every node is shown.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    /// One node that draws these positions.
    pub fn with_positions(positions: &[[f32; 3]]) -> Self {
        let json = json!({"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{}]}]});
        let mut gltf = Self { json, buffer: Vec::new() };
        gltf.attribute("POSITION", "VEC3", F32, positions);
        gltf
    }

    /// The corner of the unit square at the origin, facing +Z.
    pub fn triangle() -> Self {
        Self::with_positions(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    }

    /// The triangle with UVs and a material, and `image` as texture 0.
    pub fn textured(image: &[u8], material: Value) -> Self {
        let mut gltf = Self::triangle();
        gltf.attribute("TEXCOORD_0", "VEC2", F32, &[[0f32, 1.0], [1.0, 1.0], [0.0, 0.0]]);
        gltf.texture(image);
        gltf.primitive()["material"] = gltf.push("materials", material).into();
        gltf
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(data)});
        self.buffer.extend_from_slice(bytemuck::cast_slice(data));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: Pod>(&mut self, shape: &str, component: u32, data: &[T]) -> usize {
        let view = self.view(data);
        self.json["bufferViews"][view]["byteStride"] = size_of::<T>().into();
        self.push(
            "accessors",
            json!({"bufferView": view, "type": shape, "componentType": component, "count": data.len()}),
        )
    }

    /// Returns the accessor, to change.
    pub fn attribute<T: Pod>(&mut self, name: &str, shape: &str, component: u32, data: &[T]) -> &mut Value {
        let accessor = self.accessor(shape, component, data);
        self.primitive()["attributes"][name] = accessor.into();
        &mut self.json["accessors"][accessor]
    }

    pub fn indices(&mut self, indices: &[u16]) {
        self.primitive()["indices"] = self.accessor("SCALAR", U16, indices).into();
    }

    pub fn texture(&mut self, image: &[u8]) -> usize {
        let view = self.view(image);
        let image = self.push("images", json!({"bufferView": view}));
        self.push("textures", json!({"source": image}))
    }

    /// Adds an animation of one channel of node 0.
    pub fn animation<T: Pod>(&mut self, path: &str, interpolation: &str, times: &[f32], values: &[T]) {
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][size_of::<T>() / 4 - 1];
        let (input, output) = (self.accessor("SCALAR", F32, times), self.accessor(shape, F32, values));
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        let channel = json!({"sampler": 0, "target": {"node": 0, "path": path}});
        self.push("animations", json!({"name": path, "samplers": [sampler], "channels": [channel]}));
    }

    /// As text, with the buffer at `uri`.
    pub fn text(&self, uri: &str) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = uri.into();
        serde_json::to_vec_pretty(&json).unwrap()
    }

    pub fn embedded(&self) -> Vec<u8> {
        self.text(&format!(
            "data:application/octet-stream;base64,{}",
            base64::prelude::BASE64_STANDARD.encode(&self.buffer)
        ))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec(&self.json).unwrap();
        json.resize(json.len().next_multiple_of(4), b' ');
        let [whole, first, second] = [28 + json.len() + self.buffer.len(), json.len(), self.buffer.len()]
            .map(|length| (length as u32).to_le_bytes());
        [b"glTF\x02\0\0\0", &whole[..], &first, b"JSON", &json, &second, b"BIN\0", &self.buffer].concat()
    }

    pub fn from_glb(bytes: &[u8]) -> Self {
        let glb = gltf::Glb::from_slice(bytes).unwrap();
        Self { json: serde_json::from_slice(&glb.json).unwrap(), buffer: glb.bin.unwrap().into() }
    }

    pub fn load(&self) -> Result<Model, ModelError> {
        Model::from_bytes("test.glb", &self.glb())
    }

    pub fn scene(&self) -> Scene {
        spawned(&self.load().unwrap()).0
    }

    pub fn instance(&self) -> Instance {
        self.scene().instances()[0].clone()
    }

    pub fn refusal(&self) -> String {
        self.load().unwrap_err().to_string()
    }
}

pub fn spawned(model: &Model) -> (Scene, Entity) {
    let mut scene = Scene::with_environment(steadyframe_scene::Environment::uniform(Vec3::ONE));
    let root = scene.spawn_model(model, Transform::IDENTITY);
    scene.update();
    (scene, root)
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/scene/fixtures").join(name)).unwrap()
}

pub fn png(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let picture = image::RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: impl Into<Vec3>, within: f32) {
    let expected = expected.into();
    assert!(found.abs_diff_eq(expected, within), "{found} is not within {within} of {expected}");
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
