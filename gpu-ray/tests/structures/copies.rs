//! Clones, compaction and the serialized form.

use super::*;

const SAMPLES: [&str; 2] = ["top-1.bin", "bottom-1.bin"];

fn deserialized(bytes: &mut Buffer) -> Buffer {
    let structure = Buffer::new(bytemuck::pod_read_unaligned(&bytes.bytes()[40..48]));
    transfer(Transfer::Deserialize(bytes.place(), structure.room())).unwrap();
    structure
}

#[test]
fn a_compacted_copy_is_smaller_and_has_the_same_hits() {
    let mut rng = SmallRng::seed_from_u64(2);
    let bottom = mesh(&soup(&mut rng, 2000), true);
    let compact = Buffer::new(bottom.measure(Property::Size));
    transfer(Transfer::Copy(bottom.room(), compact.room())).unwrap();
    assert!(compact.room().size < 2000 * 64 && bottom.room().size < 2000 * 80);
    let tops = [alone(&bottom), alone(&compact)];
    for _ in 0..50 {
        let ray = random_ray(&mut rng, &tops[0]);
        assert_eq!(closest(ray), closest(Ray { structure: along_z(&tops[1]).structure, ..ray }));
    }
}

/// The samples are never rewritten: a new layout gets a new version, and samples of its own.
#[test]
fn the_committed_samples_open_with_new_references_from_any_release_but_not_in_another_format() {
    let read = |name| std::fs::read(format!("{}/tests/structures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let [mut top_bytes, mut bottom_bytes] = SAMPLES.map(|name| Buffer::of(&read(name)));
    let bottom = deserialized(&mut bottom_bytes);
    top_bytes.bytes()[56..72].copy_from_slice(bytemuck::bytes_of(&[bottom.room().address; 2]));
    let top = deserialized(&mut top_bytes);
    // They hold walls at 12 down to 1, in two instances of which the second is lifted by a half.
    let hit = closest(Ray { t_min: 3.2, ..along_z(&top) });
    assert_eq!((hit.t, hit.instance, hit.custom_index, hit.primitive), (3.5, 1, 77, 9));
    assert_eq!([&top, &bottom].map(|one| one.measure(Property::References)), [2, 0]);
    assert!(serialized(&bottom).bytes() == bottom_bytes.bytes());
    assert_eq!(serialized(&top).bytes()[..72], top_bytes.bytes()[..72]);

    top_bytes.bytes()[..16].fill(0);
    assert_eq!(closest(along_z(&deserialized(&mut top_bytes))).t, 1.0);
    top_bytes.bytes()[28] += 1;
    assert_eq!(closest(along_z(&deserialized(&mut top_bytes))).kind, kinds::NONE);
}
