// The build copies the library beside the page under this name.
export { default } from 'uplot';
