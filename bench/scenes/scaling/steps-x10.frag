#version 450
#extension GL_GOOGLE_include_directive : require
#define STEPS TEN(TEN(TEN(STEP)))
#include "steps.glsl"
