//! Pixels on the host, and their PNG form.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

/// A code of 8 bits times this is the same brightness in 16.
pub const BYTE_TO_WORD: u16 = 0x101;

/// Rows of red, green, blue and alpha, from the top.
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<[u16; 4]>,
    /// Whether a channel needs more than 8 bits.
    pub is_deep: bool,
}

impl Picture {
    /// Each channel in 8 bits.
    pub fn high_bytes(&self) -> Vec<u8> {
        self.pixels.as_flattened().iter().map(|channel| channel.to_be_bytes()[0]).collect()
    }

    /// An earlier file is kept unless the new one could be encoded.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_depth(if self.is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
        let data = match self.is_deep {
            true => self.pixels.as_flattened().iter().flat_map(|channel| channel.to_be_bytes()).collect(),
            false => self.high_bytes(),
        };
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&data)?;
        writer.finish()?;
        std::fs::write(path, bytes)
    }
}

/// A file of which only the header has been read, so that a huge one can be refused.
pub struct PngFile(png::Reader<BufReader<File>>);

impl PngFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
        Ok(Self(decoder.read_info()?))
    }

    pub fn size(&self) -> [u32; 2] {
        self.0.info().size().into()
    }

    pub fn decode(mut self) -> io::Result<Picture> {
        let mut data = vec![0; self.0.output_buffer_size().ok_or(io::ErrorKind::OutOfMemory)?];
        let frame = self.0.next_frame(&mut data)?;
        let size = self.size();
        if [frame.width, frame.height] != size {
            return Err(io::Error::other("its first frame does not fill it"));
        }
        let is_deep = frame.bit_depth == png::BitDepth::Sixteen;
        let channels: Vec<u16> = match is_deep {
            true => data.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect(),
            false => data.iter().map(|&byte| u16::from(byte) * BYTE_TO_WORD).collect(),
        };
        let pixels = match frame.color_type {
            png::ColorType::Rgba => channels.as_chunks().0.into(),
            _ => channels.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect(),
        };
        Ok(Picture { size, pixels, is_deep })
    }
}
