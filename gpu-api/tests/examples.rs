//! Runs the examples as their files stand. They are included, so that their private `main` can be called.

macro_rules! example {
    ($name:ident) => {
        mod $name {
            include!(concat!("../examples/", stringify!($name), ".rs"));
            pub fn run() {
                main().unwrap();
            }
        }
    };
}
example!(compute);
example!(golden);
example!(triangle);

#[test]
fn the_examples_with_assertions_of_their_own_pass() {
    compute::run();
    golden::run();
}

#[test]
fn the_triangle_has_a_red_top_on_black() {
    std::env::set_current_dir(env!("CARGO_TARGET_TMPDIR")).unwrap();
    triangle::run();
    let mut pixels = vec![[0; 4]; 512 * 512];
    let file = std::io::Cursor::new(std::fs::read("triangle.png").unwrap());
    png::Decoder::new(file).read_info().unwrap().next_frame(pixels.as_flattened_mut()).unwrap();
    assert_eq!(pixels[0], [0, 0, 0, 255]);
    assert!(matches!(pixels[60 * 512 + 256], [250..=255, 0..40, 0..40, 255]));
}
