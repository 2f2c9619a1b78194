// Marks the rows in which two transactions of a recording, set side by side, are not the same.

function areEqual({ cells }) {
  return cells.every(
    (cell) => cell && ["text", "label", "secret"].every((field) => cell[field] === cells[0][field]),
  );
}

export class Marks {
  varies() {
    return false;
  }

  compare(rows) {
    for (const row of rows) row.mark = areEqual(row) ? undefined : { tone: "changed" };
    return rows;
  }

  apply(rows) {
    return this.compare(rows);
  }
}
