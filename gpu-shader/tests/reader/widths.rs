//! Numbers of 8, 16 and 64 bits, in memory, in arithmetic and in atomics.

use crate::running::{each_form_of, run, run_specialized};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed(4))]
struct Record {
    big: i64,
    real: f64,
    halves: [u16; 3],
    tiny: i8,
    kind: u8,
}

#[test]
fn a_record_of_every_width_is_read_computed_and_written() {
    const BIAS: i64 = -5 << 36;
    let record = |i: i64| Record {
        big: (i % 3 - 1) * 0x1234_5678_9abc + i,
        real: 0.1 * i as f64,
        halves: [1.0, -0.7, 2.0 + i as f32].map(|x| f16::from_f32(x).to_bits()),
        tiny: (100 - 37 * i) as i8,
        kind: 30 * i as u8,
    };
    let records: Vec<Record> = (0..8).map(record).collect();
    let expected = records.iter().enumerate().map(|(i, r)| {
        let halves = r.halves.map(f16::from_bits);
        Record {
            big: records[..=i].iter().map(|r| r.big.rem_euclid(1_000_003) + BIAS).sum(),
            real: libm::fma(r.real, r.big as f64, -1.0) / f64::from(halves[2]).sqrt(),
            halves: [1, 2, 0].map(|axis| (halves[axis] / f16::from_f32(3.0)).to_bits()),
            tiny: records[..i].iter().map(|r| r.tiny).min().unwrap_or(i8::MAX),
            kind: if r.big >> 40 == 0 { records[7 - i].kind.wrapping_add(200) } else { (r.tiny / -3) as u8 },
        }
    });
    let expected: Vec<Record> = expected.collect();
    for module in each_form_of(include_str!("../shaders/widths.comp")) {
        let [found] = run_specialized(&module, &[(0, BIAS as u64)], 1, [bytemuck::cast_slice(&records).to_vec()]);
        assert_eq!(bytemuck::cast_slice::<u32, Record>(&found), expected);
    }
}

#[test]
fn atomics_work_on_64_bits_and_on_floats() {
    let longs = [2 * 12 * (12 * 0xf000_0000 + 12), (-11i64 << 32) as u64, 6f64.to_bits()];
    let expected = [bytemuck::cast_slice(&longs), &[132f32, 10.0].map(f32::to_bits)[..]].concat();
    for module in each_form_of(include_str!("../shaders/atomics.comp")) {
        assert_eq!(run(&module, 2, [vec![0; 8]])[0], expected);
    }
}

#[test]
fn narrow_numbers_keep_their_bits_through_casts() {
    let source = "#version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer B { uint words[]; };
        void main() {
            i8vec4 bytes = unpack8(int(words[0]));
            words[0] = pack32(u8vec4(bytes.wzyx >> 1));
            words[1] = packFloat2x16(unpackFloat2x16(words[1]).yx);
            words[2] = uint(uint16_t(bytes.x) / 3us);
        }";
    for module in each_form_of(source) {
        assert_eq!(run(&module, 1, [vec![0x0210_7f80, 0x8001_3c00, 0]])[0], [0xc03f_0801, 0x3c00_8001, 0xff80 / 3]);
    }
}
