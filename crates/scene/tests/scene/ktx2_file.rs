//! Writes KTX2 files of UASTC in which each block has one colour. The renderer's tests use this too.

use steadyframe_scene::{ColorSpace, Texture};

/// `color` gives the block at a level and a pixel of that level.
pub fn uastc([width, height]: [u32; 2], levels: u32, color: impl Fn(u32, u32, u32) -> [u8; 4]) -> Vec<u8> {
    // The prefix of the solid mode, the colour, and then the hint from which ETC1 is made: differential, 5 bits a channel.
    let block = |color: [u8; 4]| {
        let hint =
            color[..3].iter().rev().fold(0, |hint, &channel| hint << 5 | u128::from(channel >> 3)) << 6 | 0b1_0001;
        (0x17 | u128::from(u32::from_le_bytes(color)) << 5 | hint << 37).to_le_bytes()
    };
    let descriptor_at = 80 + 24 * levels;
    let mut words = vec![0, 1, width, height, 0, 0, 1, levels, 0, descriptor_at, 44, 0, 0, 0, 0, 0, 0];
    let mut data = Vec::new();
    for level in 0..levels {
        let (start, starts) = (data.len() as u32, |side: u32| (0..(side >> level).max(1)).step_by(4));
        starts(height).for_each(|y| data.extend(starts(width).flat_map(|x| block(color(level, x, y)))));
        let length = data.len() as u32 - start;
        words.extend([descriptor_at + 44 + start, 0, length, 0, length, 0]);
    }
    words.extend([44, 0, 0x28_0002, 0x2_01a6, 0x303, 16, 0, 0x37f_0000, 0, 0, u32::MAX]);
    b"\xabKTX 20\xbb\r\n\x1a\n"
        .iter()
        .copied()
        .chain(words.into_iter().flat_map(u32::to_le_bytes))
        .chain(data)
        .collect()
}

pub fn texture(ktx2: &[u8], color_space: ColorSpace) -> Texture {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ktx2).unwrap();
    Texture::load(&file, color_space).unwrap()
}
