// How rough surfaces scatter light. `alpha` is the square of the roughness, and the other numbers are cosines.

const PI = 3.14159265;

// As `normalize`, but zero stays zero.
fn unit(v: vec3f) -> vec3f { return v * inverseSqrt(max(dot(v, v), 1e-37)); }

fn largest(color: vec3f) -> f32 { return max(color.r, max(color.g, color.b)); }

// Schlick's weight of the reflectance at a grazing angle.
fn grazing(facing: f32) -> f32 {
    let turned = saturate(1 - facing);
    return turned * turned * turned * turned * turned;
}

// Smith's correlated masking, with the denominator of the microfacet model.
fn masking(alpha: f32, to_eye: f32, to_light: f32) -> f32 {
    let square = alpha * alpha;
    let eye = to_light * sqrt(to_eye * to_eye * (1 - square) + square);
    let light = to_eye * sqrt(to_light * to_light * (1 - square) + square);
    return 0.5 / max(eye + light, 1e-6);
}

// Trowbridge and Reitz's lobe, known as GGX.
fn glossy_lobe(alpha: f32, to_eye: f32, to_light: f32, halfway: f32) -> f32 {
    let spread = max(halfway * halfway * (alpha * alpha - 1) + 1, alpha * alpha);
    return alpha * alpha / (PI * spread * spread) * masking(alpha, to_eye, to_light);
}

// The same with one `alpha` along the tangent and one across. The directions are in that frame.
fn stretched_lobe(alpha: vec2f, to_eye: vec3f, to_light: vec3f, halfway: vec3f) -> f32 {
    let stretch = vec3f(alpha, 1);
    let spread = max(dot(halfway / stretch, halfway / stretch), 1e-6);
    let masked = max(to_light.z, 0) * length(to_eye * stretch) + max(to_eye.z, 0) * length(to_light * stretch);
    return min(0.5 / max(masked, 1e-6), 1) / (PI * alpha.x * alpha.y * spread * spread);
}

// Estevez and Kulla's lobe for cloth, with Neubelt and Pettineo's masking.
fn sheen_lobe(alpha: f32, to_eye: f32, to_light: f32, halfway: f32) -> f32 {
    let fibres = (2 + 1 / alpha) * pow(max(1 - halfway * halfway, 1e-6), 0.5 / alpha) / (2 * PI);
    return fibres / max(4 * (to_eye + to_light - to_eye * to_light), 0.01);
}
