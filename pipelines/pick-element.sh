#!/bin/sh
# Prints the elements that turn any source's frames into grey. Its arguments make no difference.
echo "videoconvert ! cudatogray"
