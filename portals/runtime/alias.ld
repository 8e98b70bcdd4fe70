/* Sandia's four libraries are all libportals here. The linker reads this in place of an archive. */
INPUT(-lportals)
