/* Makes the OpenGL calls on its standard input, for scripts/registers/nv50.py. A line is one of:
 *
 *   glName INTEGER...     a call with up to eight integers
 *   shader TYPE TEXT      adds a shader to the next program
 *   file TYPE PATH        likewise, from a file that names its own version
 *   link                  links that program and uses it
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EGL_PLATFORM_SURFACELESS = 0x31dd, EGL_OPENGL_API = 0x30a2, EGL_NONE = 0x3038, ARGUMENTS = 8 };

void *eglGetPlatformDisplay(unsigned, void *, const void *), *eglCreateContext(void *, void *, void *, const int *);
unsigned eglInitialize(void *, int *, int *), eglBindAPI(unsigned), eglMakeCurrent(void *, void *, void *, void *);
void *eglGetProcAddress(const char *);

/* On x86-64 a function takes any integer or pointer as a long, and ignores arguments that it does not have. */
static unsigned call(const char *name, const long a[ARGUMENTS])
{
    unsigned (*function)(long, long, long, long, long, long, long, long) = eglGetProcAddress(name);
    return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}
#define GL(name, ...) call(#name, (long[ARGUMENTS]){__VA_ARGS__})

static const char *text_of(const char *path)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(1);
    }
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

int main(void)
{
    void *display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, NULL, NULL, (int[]){EGL_NONE}))) {
        fputs("there is no OpenGL context\n", stderr);
        return 1;
    }
    unsigned program = GL(glCreateProgram, 0);
    for (char name[64], line[1024]; scanf("%63s", name) == 1 && fgets(line, sizeof line, stdin);) {
        char *rest = line;
        if (!strcmp(name, "shader") || !strcmp(name, "file")) {
            unsigned shader = GL(glCreateShader, strtol(line, &rest, 0));
            const char *parts[] = {"#version 450\n", rest};
            if (*name == 'f')
                parts[0] = "", parts[1] = text_of(strtok(rest + 1, "\n"));
            GL(glShaderSource, shader, 2, (long)parts);
            GL(glCompileShader, shader);
            GL(glAttachShader, program, shader);
        } else if (!strcmp(name, "link")) {
            GL(glLinkProgram, program);
            GL(glUseProgram, program);
            program = GL(glCreateProgram, 0);
        } else {
            long arguments[ARGUMENTS];
            for (int i = 0; i < ARGUMENTS; i++)
                arguments[i] = strtol(rest, &rest, 0);
            call(name, arguments);
        }
        if (GL(glGetError, 0)) {
            fprintf(stderr, "OpenGL refuses %s%s", name, line);
            return 1;
        }
    }
    GL(glFinish, 0);
    return 0;
}
