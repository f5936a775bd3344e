//! Formats, indices, ranges and updates.

use super::*;
use vk::Format as F;

#[test]
fn every_kind_of_number_is_read() {
    let corners: Triangle = [[0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]];
    let flat = corners.as_flattened();
    let rows = [
        (F::R32G32B32_SFLOAT, F::R32G32_SFLOAT, Buffer::of(flat)),
        (F::R64G64B64_SFLOAT, F::R64G64_SFLOAT, Buffer::of(&corners.map(|v| v.map(f64::from)))),
        (F::R16G16B16_SFLOAT, F::R16G16_SFLOAT, Buffer::of(&corners.map(|v| v.map(|x| x as u16 * 0x3c00)))),
        (F::R16G16B16_SNORM, F::R16G16_SNORM, Buffer::of(&corners.map(|v| v.map(|x| x as i16 * i16::MAX)))),
        (F::R16G16B16_UNORM, F::R16G16_UNORM, Buffer::of(&corners.map(|v| v.map(|x| x as u16 * u16::MAX)))),
        (F::R8G8B8_SNORM, F::R8G8_SNORM, Buffer::of(&corners.map(|v| v.map(|x| x as i8 * i8::MAX)))),
        (F::R8G8B8_UNORM, F::R8G8_UNORM, Buffer::of(&corners.map(|v| v.map(|x| x as u8 * u8::MAX)))),
    ];
    for (three, two, vertices) in rows {
        for (format, t) in [(three, 2.0), (two, 1.0)] {
            let shape = Shape::Triangles { format: VertexFormat::new(format).unwrap(), indices: None, transform: None };
            let bottom = build(&[vertices.geometry(shape, vertices.room().size as u32 / 3, 1)]);
            let hit = closest(ray(&alone(&bottom), [0.25, 0.5, -1.0], [0.0, 0.0, 1.0]));
            assert_eq!((hit.t, hit.barycentrics), (t, [0.25, 0.5]), "{format:?}");
        }
    }
    assert!(VertexFormat::new(F::R32_SFLOAT).is_err());
}

#[test]
fn a_range_picks_indices_vertices_and_a_transform() {
    let (vertices, mut lifted) = (Buffer::of(&[1.0, 2.0, 3.0].map(wall)), IDENTITY);
    lifted[2][3] = 10.0;
    // The second triangle reaches past the vertices, and the third past the indices.
    let (numbers, matrices) = ([0u16, 0, 3, 4, 5, 0, 1, 6], Buffer::of(&[IDENTITY, lifted]));
    for (kind, indices) in
        [(IndexType::Short, Buffer::of(&numbers)), (IndexType::Word, Buffer::of(&numbers.map(u32::from)))]
    {
        let format = VertexFormat::new(F::R32G32B32_SFLOAT).unwrap();
        let shape =
            Shape::Triangles { format, indices: Some((indices.place(), kind)), transform: Some(matrices.place()) };
        let range =
            Range { primitive_count: 3, primitive_offset: 2 * kind as u32, first_vertex: 3, transform_offset: 48 };
        let bottom = build(&[Geometry { shape, range, is_opaque: false, ..vertices.as_triangles() }]);
        assert_eq!(Vec::from_iter(candidates(along_z(&alone(&bottom))).0.iter().map(|hit| hit.t)), [13.0]);
    }
}

#[test]
fn an_address_may_start_before_its_buffer_if_the_range_leads_into_it() {
    let before = |buffer: &Buffer, bytes: u64| Place::Device(buffer.room().address - bytes);
    let range = Range { primitive_count: 1, primitive_offset: 64, first_vertex: 5, transform_offset: 96 };
    let vertices = Buffer::of(&[wall(2.0)]);
    let numbers = Buffer::of(&[0u32, 1, 2]);
    let matrix = Buffer::of(&[IDENTITY]);
    let format = VertexFormat::new(F::R32G32B32_SFLOAT).unwrap();
    let indexed = Some((before(&numbers, 64), IndexType::Word));
    for (indices, data) in [(None, before(&vertices, 64 + 5 * 12)), (indexed, before(&vertices, 5 * 12))] {
        let shape = Shape::Triangles { format, indices, transform: Some(before(&matrix, 96)) };
        let bottom = build(&[Geometry { shape, data, range, ..vertices.as_triangles() }]);
        let instances = Buffer::of(&[instance(&bottom, IDENTITY, 0xff << 24, 0)]);
        let data = before(&instances, 64);
        let top = build(&[Geometry { data, range, ..instances.geometry(Shape::Instances, 64, 1) }]);
        assert_eq!(closest(along_z(&top)).t, 2.0);
    }
}

#[test]
fn instances_come_by_pointer_and_keep_their_index_beside_inactive_ones() {
    let bottom = mesh(&[wall(1.0)], true);
    let (whole, flat) = (instance(&bottom, IDENTITY, 0xff << 24, 0), instance(&bottom, [[0.0; 4]; 3], 0xff << 24, 0));
    let mut unset = whole;
    unset[7] = 0;
    let instances = Buffer::of(&[whole, flat, unset]);
    let start = instances.room().address;
    let top = build(&[Buffer::of(&[start + 128, 0, start + 64, start]).geometry(Shape::InstancePointers, 8, 4)]);
    assert_eq!(closest(along_z(&top)).instance, 3);
}

#[test]
fn an_update_gives_the_hits_of_a_new_build() {
    for (index, mut rng) in seeds(6).enumerate() {
        let (before, after) = (mesh(&soup(&mut rng, 500), true), Buffer::of(&soup(&mut rng, 500)));
        let (apart, rebuilt) = (Buffer::new(before.measure(Property::Size)), build(&[after.as_triangles()]));
        let target = if index % 2 == 0 { &before } else { &apart };
        let top = scene(&[(); 20].map(|()| instance(&before, IDENTITY, 0, 0)));
        run(&[after.as_triangles()], Some(&before), target, Crew(2, false)).unwrap();
        let matrices = [(); 20].map(|()| random_matrix(&mut rng));
        let placed = |bottom| matrices.map(|matrix| instance(bottom, matrix, 0xff << 24, 0));
        run(&[Buffer::of(&placed(target)).geometry(Shape::Instances, 64, 20)], Some(&top), &top, Crew(2, false))
            .unwrap();
        let fresh = scene(&placed(&rebuilt));
        for _ in 0..50 {
            let ray = random_ray(&mut rng, &top);
            let expected = closest(Ray { structure: along_z(&fresh).structure, ..ray });
            // The two trees keep a triangle in different places.
            assert_eq!(Hit { place: expected.place, ..closest(ray) }, expected);
        }
    }
}

#[test]
fn a_build_that_cannot_be_made_names_the_cause() {
    let (vertices, small) = (Buffer::of(&[wall(1.0)]), Buffer::new(300));
    let cause = |geometries: &[Geometry]| run(geometries, None, &small, Crew(1, false)).unwrap_err().to_string();
    assert!(cause(&[vertices.as_triangles()]).ends_with("needs 416 bytes, and has 300"));
    assert!(cause(&[vertices.as_triangles(), vertices.geometry(Shape::Boxes, 24, 1)]).ends_with("is given Boxes"));
}
