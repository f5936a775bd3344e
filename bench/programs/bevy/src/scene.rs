//! The objects, the lights and the camera.

use crate::textures::Textures;
use bevy::asset::RenderAssetUsages;
use bevy::camera::{Hdr, RenderTarget};
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::math::Affine2;
use bevy::pbr::{ScreenSpaceAmbientOcclusion, ScreenSpaceReflections};
use bevy::post_process::bloom::Bloom;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat, TextureUsages};

const OBJECTS_IN_A_ROW: usize = 20;
const MATERIALS: usize = 24;
/// The materials that are not plainly opaque.
const CUT_OUT: usize = 20;
const GLASS: usize = 22;
const GLOWING: usize = 23;

/// The same numbers on every run.
struct Random(u32);

impl Random {
    /// From 0 up to `end`.
    fn below(&mut self, end: f32) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 8) as f32 / (1 << 24) as f32 * end
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as f32) as usize].clone()
    }
}

fn material(i: usize, textures: &Textures, random: &mut Random) -> StandardMaterial {
    StandardMaterial {
        base_color: Color::hsla(random.below(360.0), 0.7, 0.6, if i == GLASS { 0.5 } else { 1.0 }),
        base_color_texture: (i % 4 != 3).then(|| textures.colors[i % 3].clone()),
        normal_map_texture: i.is_multiple_of(2).then(|| textures.normals.clone()),
        metallic_roughness_texture: i.is_multiple_of(3).then(|| textures.roughness.clone()),
        metallic: if i.is_multiple_of(5) { 0.9 } else { 0.0 },
        perceptual_roughness: 0.25 + random.below(0.7),
        emissive: if i == GLOWING { LinearRgba::rgb(12.0, 5.0, 1.5) } else { LinearRgba::BLACK },
        alpha_mode: match i {
            GLASS => AlphaMode::Blend,
            CUT_OUT => AlphaMode::Mask(0.5),
            _ => AlphaMode::Opaque,
        },
        ..default()
    }
}

fn add_mesh(world: &mut World, mesh: Mesh) -> Mesh3d {
    let mesh = mesh.with_generated_tangents().expect("a built-in shape has what tangents need");
    Mesh3d(world.resource_mut::<Assets<Mesh>>().add(mesh))
}

fn add_material(world: &mut World, material: StandardMaterial) -> MeshMaterial3d<StandardMaterial> {
    MeshMaterial3d(world.resource_mut::<Assets<StandardMaterial>>().add(material))
}

fn add_floor(world: &mut World, textures: &Textures, is_shiny: bool) {
    let material = StandardMaterial {
        base_color: Color::srgb(0.6, 0.62, 0.55),
        base_color_texture: Some(textures.colors[2].clone()),
        normal_map_texture: Some(textures.normals.clone()),
        perceptual_roughness: if is_shiny { 0.1 } else { 0.7 },
        uv_transform: Affine2::from_scale(Vec2::splat(20.0)),
        ..default()
    };
    let mesh = add_mesh(world, Plane3d::default().mesh().size(80.0, 80.0).into());
    let material = add_material(world, material);
    world.spawn((mesh, material));
}

fn add_objects(world: &mut World, textures: &Textures) {
    let shapes = [
        Sphere::new(0.5).mesh().uv(32, 18),
        Cuboid::new(0.8, 0.8, 0.8).into(),
        Torus::new(0.25, 0.55).into(),
        Cylinder::new(0.4, 1.0).into(),
        Capsule3d::new(0.3, 0.5).into(),
    ];
    let shapes = shapes.map(|shape| add_mesh(world, shape));
    let random = &mut Random(7);
    let materials: Vec<_> = (0..MATERIALS).map(|i| add_material(world, material(i, textures, random))).collect();
    for i in 0..OBJECTS_IN_A_ROW * OBJECTS_IN_A_ROW {
        let x = (i % OBJECTS_IN_A_ROW) as f32 * 1.7 - 16.0 + random.below(0.6);
        let y = 0.6 + random.below(1.2);
        let z = (i / OBJECTS_IN_A_ROW) as f32 * 1.7 - 22.0 + random.below(0.6);
        let turn = Quat::from_euler(EulerRot::XYZ, random.below(3.0), random.below(3.0), 0.0);
        world.spawn((random.pick(&shapes), random.pick(&materials), Transform::from_xyz(x, y, z).with_rotation(turn)));
    }
}

fn add_lights(world: &mut World) {
    world.spawn((
        DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { maximum_distance: 60.0, ..default() }.build(),
        Transform::from_xyz(6.0, 7.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    for i in 0..8 {
        let color = Color::hsl(i as f32 * 45.0, 0.9, 0.6);
        world.spawn((
            PointLight { color, intensity: 400_000.0, range: 9.0, shadow_maps_enabled: i == 0, ..default() },
            Transform::from_xyz((i % 4) as f32 * 6.0 - 9.0, 3.0, 6.0 - (i / 4) as f32 * 10.0),
        ));
    }
}

/// Gives the image that it draws to.
fn add_camera(world: &mut World, is_deferred: bool) -> Handle<Image> {
    let size = Extent3d { width: 1280, height: 720, depth_or_array_layers: 1 };
    let format = TextureFormat::Rgba8UnormSrgb;
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
    let target = world.resource_mut::<Assets<Image>>().add(image);
    let mut camera = world.spawn((
        Camera3d::default(),
        RenderTarget::from(target.clone()),
        Hdr,
        Tonemapping::TonyMcMapface,
        Msaa::Sample4,
        Bloom::NATURAL,
        Transform::from_xyz(0.0, 6.0, 16.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    if is_deferred {
        camera.insert((Msaa::Off, DepthPrepass, MotionVectorPrepass, DeferredPrepass));
        camera.insert((ScreenSpaceAmbientOcclusion::default(), ScreenSpaceReflections::default()));
    }
    target
}

/// Fills the world, and gives the image that it is drawn to.
pub fn build(world: &mut World, is_deferred: bool) -> Handle<Image> {
    let textures = Textures::new(&mut world.resource_mut::<Assets<Image>>());
    add_floor(world, &textures, is_deferred);
    add_objects(world, &textures);
    add_lights(world);
    add_camera(world, is_deferred)
}
