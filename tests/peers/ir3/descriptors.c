/* Has Mesa's OpenGL driver bind textures, images and buffers, and draw with each. scripts/registers/ir3_probe.py writes the
 * steps to stdin, a line each, and reads the descriptors from the stream. The few names needed are declared here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EGL_PLATFORM_SURFACELESS = 0x31dd, EGL_OPENGL_API = 0x30a2, EGL_NONE = 0x3038,
    GL_TRIANGLES = 4, GL_TEXTURE_1D = 0xde0, GL_TEXTURE_2D = 0xde1, GL_RGBA8 = 0x8058, GL_TEXTURE_CUBE_MAP = 0x8513,
    GL_TEXTURE_CUBE_MAP_SEAMLESS = 0x884f, GL_ARRAY_BUFFER = 0x8892, GL_WRITE_ONLY = 0x88b9, GL_STATIC_DRAW = 0x88e4,
    GL_FRAGMENT_SHADER = 0x8b30, GL_VERTEX_SHADER = 0x8b31, GL_TEXTURE_1D_ARRAY = 0x8c18, GL_TEXTURE_BUFFER = 0x8c2a,
    GL_COLOR_ATTACHMENT0 = 0x8ce0, GL_FRAMEBUFFER = 0x8d40, GL_RENDERBUFFER = 0x8d41,
    GL_TEXTURE_2D_MULTISAMPLE = 0x9100,
};
enum { BUFFER_BYTES = 1 << 20, PIXELS = 32 };

void *eglGetPlatformDisplay(unsigned, void *, const void *), *eglCreateContext(void *, void *, void *, const int *);
unsigned eglInitialize(void *, int *, int *), eglBindAPI(unsigned), eglMakeCurrent(void *, void *, void *, void *);
unsigned glCreateProgram(void), glCreateShader(unsigned), glGetError(void);
void glShaderSource(unsigned, int, const char **, const int *), glCompileShader(unsigned);
void glAttachShader(unsigned, unsigned), glLinkProgram(unsigned), glUseProgram(unsigned);
void glGenBuffers(int, unsigned *), glBindBuffer(unsigned, unsigned), glBufferData(unsigned, long, const void *, unsigned);
void glBindBufferRange(unsigned, unsigned, unsigned, long, long), glTexBufferRange(unsigned, unsigned, unsigned, long, long);
void glGenTextures(int, unsigned *), glBindTexture(unsigned, unsigned), glTexParameterf(unsigned, unsigned, float);
void glTexStorage1D(unsigned, int, unsigned, int), glTexStorage2D(unsigned, int, unsigned, int, int);
void glTexStorage3D(unsigned, int, unsigned, int, int, int);
void glTexStorage2DMultisample(unsigned, int, unsigned, int, int, int);
void glBindImageTexture(unsigned, unsigned, int, int, int, unsigned, unsigned);
void glGenFramebuffers(int, unsigned *), glBindFramebuffer(unsigned, unsigned);
void glGenRenderbuffers(int, unsigned *), glBindRenderbuffer(unsigned, unsigned);
void glRenderbufferStorage(unsigned, unsigned, int, int), glFramebufferRenderbuffer(unsigned, unsigned, unsigned, unsigned);
void glEnable(unsigned), glViewport(int, int, int, int), glEnableVertexAttribArray(unsigned);
void glVertexAttribPointer(unsigned, int, unsigned, int, int, const void *);
void glVertexAttribIPointer(unsigned, int, unsigned, int, const void *);
void glDrawArrays(unsigned, int, int), glFinish(void);

#define REQUIRE(x) ((x) ? (void)0 : (fprintf(stderr, "descriptors.c: failed: %s\n", #x), exit(1)))

static void attach(unsigned program, unsigned type, const char *body)
{
    unsigned shader = glCreateShader(type);
    glShaderSource(shader, 2, (const char *[]){"#version 450\n", body}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static void use(const char *fragment)
{
    unsigned program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, "layout(location = 0) in vec4 p; void main() { gl_Position = p; }");
    attach(program, GL_FRAGMENT_SHADER, fragment);
    glLinkProgram(program);
    glUseProgram(program);
}

static void allocate(int target, int format, int width, int height, int depth, int count)
{
    if (target == GL_TEXTURE_1D)
        glTexStorage1D(target, count, format, width);
    else if (target == GL_TEXTURE_1D_ARRAY)
        glTexStorage2D(target, count, format, width, depth);
    else if (target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP)
        glTexStorage2D(target, count, format, width, height);
    else if (target == GL_TEXTURE_2D_MULTISAMPLE)
        glTexStorage2DMultisample(target, count, format, width, height, 1);
    else
        glTexStorage3D(target, count, format, width, height, depth);
}

int main(void)
{
    void *display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, NULL, NULL);
    REQUIRE(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    void *context = eglCreateContext(display, NULL, NULL, (int[]){EGL_NONE});
    REQUIRE(context && eglMakeCurrent(display, NULL, NULL, context));

    unsigned buffer, colors, framebuffer, texture = 0, target = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, BUFFER_BYTES, NULL, GL_STATIC_DRAW);
    glEnableVertexAttribArray(0);
    glGenRenderbuffers(1, &colors);
    glBindRenderbuffer(GL_RENDERBUFFER, colors);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, PIXELS, PIXELS);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colors);
    glViewport(0, 0, PIXELS, PIXELS);
    glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);

    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        int a, b, c, d, e, f;
        float value;
        if (!strncmp(line, "program ", 8)) {
            use(line + 8);
        } else if (sscanf(line, "texture %u", &target) == 1) {
            glGenTextures(1, &texture);
            glBindTexture(target, texture);
        } else if (sscanf(line, "allocate %d %d %d %d %d", &a, &b, &c, &d, &e) == 5) {
            allocate(target, a, b, c, d, e);
        } else if (sscanf(line, "texels %d %d %d", &a, &b, &c) == 3) {
            glTexBufferRange(GL_TEXTURE_BUFFER, a, buffer, b, c);
        } else if (sscanf(line, "parameter %d %f", &a, &value) == 2) {
            glTexParameterf(target, a, value);
        } else if (sscanf(line, "image %d", &a) == 1) {
            glBindImageTexture(0, texture, 0, 1, 0, GL_WRITE_ONLY, a);
        } else if (sscanf(line, "range %d %d %d", &a, &b, &c) == 3) {
            glBindBufferRange(a, 0, buffer, b, c);
        } else if (sscanf(line, "attribute %d %d %d %d", &a, &b, &c, &d) == 4) {
            glVertexAttribPointer(0, a, b, c, d, NULL);
        } else if (sscanf(line, "integers %d %d %d", &a, &b, &c) == 3) {
            glVertexAttribIPointer(0, a, b, c, NULL);
        } else {
            REQUIRE(sscanf(line, "draw %d", &f) == 1);
            glDrawArrays(GL_TRIANGLES, 0, f);
        }
        if (glGetError())
            return fprintf(stderr, "descriptors.c: OpenGL refuses: %s", line), 1;
    }
    glFinish();
    return 0;
}
