//! Where transform feedback puts the words of a vertex.

use gpu_core::limits::{MAX_CAPTURE_BUFFERS, MAX_STREAMS};
use gpu_shader::interface::Captured;
use gpu_shader::routine::record::Record;

/// Words that are adjacent in a buffer.
pub struct Field {
    pub buffer: usize,
    pub offset: usize,
    pub words: usize,
}

/// What a pipeline captures of each vertex of one stream.
#[derive(Default)]
pub struct Stream {
    /// Where each word is in the vertex's record, unless the shader never writes it.
    pub sources: Vec<Option<usize>>,
    /// Where they go, in the same order.
    pub fields: Vec<Field>,
    /// Zero for a buffer that the stream does not feed.
    pub strides: [u32; MAX_CAPTURE_BUFFERS],
}

/// What a pipeline captures.
#[derive(Default)]
pub struct CaptureLayout {
    pub streams: [Stream; MAX_STREAMS],
    pub record_words: usize,
}

impl CaptureLayout {
    /// The layout for vertices with this record. `captured` is in the order of buffers and offsets.
    pub fn new(captured: &[Captured], record: &Record) -> Self {
        let mut layout = Self { record_words: record.words(), ..Self::default() };
        for word in captured {
            let (stream, buffer, offset) =
                (&mut layout.streams[word.stream as usize], word.buffer as usize, word.offset as usize);
            stream.sources.push(record.position(word.output));
            stream.strides[buffer] = word.stride;
            match stream.fields.last_mut() {
                Some(last) if (last.buffer, last.offset + 4 * last.words) == (buffer, offset) => last.words += 1,
                _ => stream.fields.push(Field { buffer, offset, words: 1 }),
            }
        }
        layout
    }
}
