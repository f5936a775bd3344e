//! Keeps the lists in `docs/compatibility.md` equal to the tables. `TILEPIPE_TEST_REWRITE=1` rewrites them.

use crate::physical::limits::Properties;
use ash::vk::{self, FormatFeatureFlags as Feature};
use gpu_core::format::Format;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/compatibility.md");
const MARK: &str = "<!-- The rest of this page is generated from the driver's tables. -->\n";

fn section(title: &str, names: impl IntoIterator<Item = String>) -> String {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort();
    let (mut text, mut width) = (format!("\n### {title} ({})\n\n", names.len()), 0);
    for name in names {
        if width + name.len() + 3 > 120 {
            (text, width) = (text + "\n", 0);
        }
        text += &format!("{}`{name}`", if width > 0 { " " } else { "" });
        width += name.len() + 3;
    }
    text + "\n"
}

fn camel_case(name: &str) -> String {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    name.split('_').enumerate().map(|(i, word)| if i == 0 { word.into() } else { capital(word) }).collect()
}

fn formats() -> String {
    let kinds = [
        ("Formats that can be drawn to", Feature::COLOR_ATTACHMENT | Feature::DEPTH_STENCIL_ATTACHMENT),
        ("Other formats that can be sampled", Feature::SAMPLED_IMAGE),
        ("Other formats", !Feature::empty()),
    ];
    let mut rest: Vec<_> = Format::all().collect();
    let list = |(title, any): (&str, Feature)| {
        let own = rest.extract_if(.., |format| (format.image_features() | format.buffer_features()).intersects(any));
        section(title, own.map(|format| format!("{format:?}")))
    };
    kinds.map(list).concat()
}

fn limits() -> String {
    let Properties { limits, v11, .. } = Properties::offered();
    let samples = |flags: vk::SampleCountFlags| flags.as_raw().checked_ilog2().map_or(0, |bit| 1 << bit);
    let rows = [
        ("Width or height of an image", limits.max_image_dimension2_d),
        ("Side of a 3D image", limits.max_image_dimension3_d),
        ("Layers", limits.max_image_array_layers),
        ("Bytes of a buffer", limits.max_storage_buffer_range),
        ("Colour attachments", limits.max_color_attachments),
        ("Samples", samples(limits.framebuffer_color_sample_counts)),
        ("Viewports", limits.max_viewports),
        ("Views", v11.max_multiview_view_count),
        ("Descriptor sets", limits.max_bound_descriptor_sets),
        ("Descriptors in a set", v11.max_per_set_descriptors),
        ("Bytes of push constants", limits.max_push_constants_size),
        ("Invocations in a workgroup", limits.max_compute_work_group_invocations),
        ("Bytes of workgroup memory", limits.max_compute_shared_memory_size),
        ("Invocations in a subgroup", v11.subgroup_size),
        ("Tessellation level", limits.max_tessellation_generation_level),
        ("Vertices of a patch", limits.max_tessellation_patch_size),
        ("Invocations of a geometry shader", limits.max_geometry_shader_invocations),
        ("Vertices that one of them emits", limits.max_geometry_output_vertices),
        ("Vertices, and primitives, of a mesh", gpu_core::limits::MAX_MESH_OUTPUTS),
        ("Bytes of a task's payload", gpu_core::limits::MAX_TASK_PAYLOAD_BYTES),
    ];
    "\n### Limits\n\n| | At most |\n|---|---|\n".to_owned()
        + &rows.map(|(name, n)| format!("| {name} | {n} |\n")).concat()
}

#[test]
fn the_manual_lists_what_the_tables_offer() {
    let name = |extension: super::Extension| extension.0.to_string_lossy().into_owned();
    let lists = [
        limits(),
        section("Instance extensions", super::instance_extensions().map(name)),
        section("Device extensions", super::device_extensions().map(name)),
        section("Features", super::features().map(camel_case)),
        formats(),
    ];
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, listed) = page.split_once(MARK).unwrap();
    if std::env::var_os("TILEPIPE_TEST_REWRITE").is_some() {
        return std::fs::write(PAGE, [prose, MARK, &lists.concat()].concat()).unwrap();
    }
    assert!(listed == lists.concat(), "the lists are stale: run this test with TILEPIPE_TEST_REWRITE=1");
}

#[test]
fn nothing_is_offered_twice() {
    let extensions = super::instance_extensions().chain(super::device_extensions()).map(|row| row.0.to_str().unwrap());
    let mut seen = std::collections::HashSet::new();
    assert_eq!(extensions.chain(super::features()).find(|name| !seen.insert(*name)), None);
}
