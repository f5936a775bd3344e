//! Bevy draws 400 objects at 1280x720 with no window. The argument is `forward` or `deferred`.

mod scene;
mod textures;

use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::render_resource::{CachedPipelineState, PipelineCache, PollType};
use bevy::render::renderer::RenderDevice;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;
use std::path::Path;
use std::time::{Duration, Instant};

const TIMED_FRAMES: u32 = 5;
/// After this many frames with no new pipeline, none is to come.
const CALM_FRAMES: u32 = 2;
/// A screenshot is on the disk after at most this many frames.
const SCREENSHOT_FRAMES: u32 = 6;
const PICTURE: &str = "result.png";

fn new_app(is_deferred: bool) -> App {
    let window = WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(window).set(render));
    if is_deferred {
        app.insert_resource(DefaultOpaqueRendererMethod::deferred());
    }
    app.finish();
    app.cleanup();
    app
}

/// Draws a frame, and waits for it.
fn draw(app: &mut App) {
    app.update();
    let device = app.world().resource::<RenderDevice>().wgpu_device();
    device.poll(PollType::Wait { submission_index: None, timeout: None }).expect("the device works");
}

/// Draws until the picture is complete, and gives the time from `start` to the last frame that made a pipeline.
fn first_complete_frame(app: &mut App, start: Instant) -> Duration {
    let mut known = 0;
    let mut calm_frames = 0;
    let mut first = Duration::ZERO;
    while calm_frames < CALM_FRAMES {
        draw(app);
        let cache = app.sub_app(RenderApp).world().resource::<PipelineCache>();
        let ready = cache.pipelines().filter(|pipeline| matches!(pipeline.state, CachedPipelineState::Ok(_))).count();
        calm_frames += 1;
        if ready != known {
            known = ready;
            calm_frames = 0;
            first = start.elapsed();
        }
    }
    first
}

fn main() {
    let start = Instant::now();
    let is_deferred = match std::env::args().nth(1).as_deref() {
        Some("forward") => false,
        Some("deferred") => true,
        _ => panic!("the argument is `forward` or `deferred`"),
    };
    let mut app = new_app(is_deferred);
    let target = scene::build(app.world_mut(), is_deferred);
    let first = first_complete_frame(&mut app, start).as_secs_f64() * 1e3;

    let began = Instant::now();
    (0..TIMED_FRAMES).for_each(|_| draw(&mut app));
    let frame = (began.elapsed() / TIMED_FRAMES).as_secs_f64() * 1e3;

    app.world_mut().spawn(Screenshot::image(target)).observe(save_to_disk(PICTURE));
    for _ in (0..SCREENSHOT_FRAMES).take_while(|_| !Path::new(PICTURE).exists()) {
        draw(&mut app);
    }
    println!("RESULT {{\"frame\": {frame}, \"first\": {first}}}");
}
