// Thirteen taps along STEP.
layout(binding = 1) uniform sampler2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 sum = vec4(0.0);
    for (int i = -6; i <= 6; i++) sum += vec4(texture(source, uv + STEP * i).rgb, 1.0) * exp(-i * i / 18.0);
    color = sum / sum.a;
}
