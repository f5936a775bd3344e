//! Runs the example that has no assertions of its own, as its file stands.

#[path = "../examples/triangle.rs"]
mod triangle;

#[test]
fn the_triangle_has_a_red_top_on_black() {
    std::env::set_current_dir(env!("CARGO_TARGET_TMPDIR")).unwrap();
    triangle::main().unwrap();
    let mut pixels = vec![[0; 4]; 512 * 512];
    let file = std::io::Cursor::new(std::fs::read("triangle.png").unwrap());
    png::Decoder::new(file).read_info().unwrap().next_frame(pixels.as_flattened_mut()).unwrap();
    assert_eq!(pixels[0], [0, 0, 0, 255]);
    assert!(matches!(pixels[60 * 512 + 256], [250..=255, 0..40, 0..40, 255]));
}
