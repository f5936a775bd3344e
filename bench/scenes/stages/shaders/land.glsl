layout(binding = 1) uniform sampler2D heights;

const float EXTENT = 40.0;

float height(vec2 ground) {
    vec4 texel = textureLod(heights, ground / (2.0 * EXTENT) + 0.5, 0.0);
    float ripples = sin(ground.x * 2.3 + 2.0 * sin(ground.y * 1.7));
    return (texel.a - 0.8) * 10.0 + (texel.r + texel.g - 1.0) * 3.0 + 0.2 * ripples;
}
