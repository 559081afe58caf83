# A page that lists `course-typst` among its formats gets a PDF, which `course` sets with handout.typ.
title: Course handout
version: 1.0.0
contributes:
  formats:
    typst:
      papersize: a4
