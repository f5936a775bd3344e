// Straight-line arithmetic, as long as STEPS says. Each step needs the last, so none can be dropped or merged.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

#define STEP v = abs(v.yzwx * 0.9 - v * start) + start.wxyz * 0.05;
#define TEN(X) X X X X X X X X X X

void main() {
    vec4 start = vec4(uv, 1.0 - uv) * 0.1, v = start;
    STEPS
    color = v * 20.0;
}
