/* The least that any exporter must do, for bench/node.py: every so many seconds it reads each file through a
 * descriptor that stays open, and halfway between packs a ready-made answer. It parses, formats and sends nothing.
 * Usage: floor SECONDS ANSWER FILE... */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static unsigned char answer[1 << 20], packed[1 << 20];

int main(int argc, char** argv) {
  if (argc < 4) errx(2, "usage: floor SECONDS ANSWER FILE...");
  const useconds_t half = (useconds_t)atoi(argv[1]) * 500000;
  const ssize_t size = read(open(argv[2], O_RDONLY), answer, sizeof(answer));
  if (size <= 0) err(1, "%s", argv[2]);
  int files[argc];
  for (int i = 3; i < argc; ++i) files[i] = open(argv[i], O_RDONLY);

  for (;;) {
    char text[32];
    for (int i = 3; i < argc; ++i) {
      if (pread(files[i], text, sizeof(text), 0) <= 0) err(1, "%s", argv[i]);
    }
    usleep(half);
    uLongf packed_size = sizeof(packed);
    if (compress2(packed, &packed_size, answer, (uLong)size, Z_BEST_SPEED) != Z_OK) errx(1, "cannot pack");
    usleep(half);
  }
}
